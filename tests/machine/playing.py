"""Rules that add to a story, or correct its words."""

from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from tests.machine.base import ANY, THREADS, TOPICS, Base, pick

TOPIC = st.sampled_from(TOPICS)


class Playing(Base):
    @rule(on=THREADS, topics=st.lists(TOPIC, min_size=1, max_size=4))
    def post(self, on, topics):
        for topic in topics:
            self.exchange(self.thread(on), topic)

    @rule(on=THREADS, topic=TOPIC)
    def post_delivered_twice_at_once(self, on, topic):
        self.exchange(self.thread(on), topic, times=2)

    @precondition(lambda self: self.messages)
    @rule(which=ANY)
    def redeliver(self, which):
        message_id = pick(self.messages, which)
        place, text, _ = self.messages[message_id]
        self.run(self.driver.post(place, message_id, text))

    @rule(on=THREADS)
    def carry_on(self, on):
        thread = self.thread(on)
        self.do(thread, self.driver.carry_on(thread.place), replies=True, unprompted=True)

    @rule(on=THREADS)
    def direct(self, on):
        thread, text = self.thread(on), f"Skip to {self.mark()}."
        self.grow(thread, "post", direction=text)
        self.do(thread, self.driver.direct(thread.place, text))

    @rule(on=THREADS, act=st.sampled_from(["add", "add", "remove", "clear"]))
    def standing_note(self, on, act):
        thread = self.thread(on)
        notes = thread.head.setup["note"].splitlines()
        if act == "clear":
            notes, work = [], self.driver.set_note(thread.place, "clear")
        elif notes and (act == "remove" or len(notes) == 3):
            work = self.driver.remove_note(thread.place, notes.pop(0))
        else:
            notes.append(f"Mind {self.mark()}.")
            work = self.driver.set_note(thread.place, notes[-1])
        self.change(thread, work, note="\n".join(notes))

    @rule(on=THREADS, name=st.sampled_from(["Bea", "Ann"]))
    def change_persona(self, on, name):
        thread = self.thread(on)
        self.change(
            thread, self.driver.use_persona(thread.place, name), persona=self.personas[name]
        )

    @rule(
        on=THREADS,
        field=st.sampled_from(["location", "possessions", "trust", "warmth"]),
        number=st.sampled_from([100, 0, 99, 50]),
    )
    def set_state(self, on, field, number):
        thread = self.thread(on)
        value = str(number) if field in ("trust", "warmth") else f"the {self.mark()}"
        self.grow(thread, "edit", value)
        self.do(thread, self.driver.set_state(thread.place, field, value))

    @precondition(lambda self: any(t.head.setup["version"] == self.version for t in self.threads))
    @rule()
    def publish_a_version(self):
        self.publish()

    @rule(on=THREADS)
    def upgrade(self, on):
        thread = self.thread(on)
        if thread.head.setup["version"] == self.version:
            self.refuse(self.driver.upgrade(thread.place))
        else:
            self.change(thread, self.driver.upgrade(thread.place), version=self.version)

    @precondition(lambda self: self.standing_posts())
    @rule(which=ANY, delete=st.booleans())
    def correct_a_post(self, which, delete):
        message_id, node = pick(self.standing_posts(), which)
        node.text = "" if delete else self.words()
        self.run(self.driver.edit_post(message_id, node.text))

    @rule(on=THREADS, which=ANY, topic=TOPIC)
    def correct_a_post_during_a_reply(self, on, which, topic):
        """What was written from the old words never commits, whichever thread holds the post."""
        thread = self.thread(on)
        self.begin_a_doomed_reply(thread, topic)
        path = thread.head.path
        message_id, node = pick([post for post in self.standing_posts() if post[1] in path], which)
        node.text = self.words()
        self.do(thread, self.driver.edit_post(message_id, node.text))

    @rule(on=THREADS, topic=TOPIC)
    def restart_during_a_reply(self, on, topic):
        self.begin_a_doomed_reply(self.thread(on), topic)
        self.do(self.thread(on), self.driver.restart())

    def begin_a_doomed_reply(self, thread, topic):
        self.driver.models.reply = self.words()
        self.driver.run_only(
            self.driver.post_and_hold_reply(thread.place, *self.new_post(thread, topic))
        )

    def standing_posts(self):
        return [(key, node) for key, (_, _, node) in self.messages.items() if node.text]

    def change(self, thread, work, **sets):
        if not sets.items() <= thread.head.setup.items():
            self.grow(thread, "change", sets=sets)
        self.do(thread, work)
