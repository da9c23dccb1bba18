import random
from dataclasses import replace
from itertools import pairwise

import pytest

from bot.domain.base import HOUR
from bot.domain.cards import Card, DepthPrompt, World
from bot.domain.chat import MESSAGE_TOKENS, Sampling, estimate_tokens
from bot.domain.lore import Lorebook, LoreEntry, Position
from bot.domain.memories import RecalledPassage
from bot.domain.names import MAX_NAME
from bot.domain.presets import NO_PRESET
from bot.domain.setups import Character, Persona, Player, Setup, Stay
from bot.domain.story_settings import StorySettings
from bot.domain.turns import Kind, TurnContent, first_turn, next_turn
from bot.prompt import token_budget
from bot.prompt.builder import build_prompt
from bot.prompt.layout import lay_out
from bot.prompt.lore.select import LoreIndex
from bot.prompt.story import Knowledge, Reminders, Story
from bot.prompt.system_message import lore_slot

MIRA = Card(name="Mira", description="DESCRIPTION", examples="{{user}}: Hi\n{{char}}: EXAMPLE")
ALICE = Persona(name="Alice")
NOTHING = Knowledge()
PIECES = ["the rain falls. ", "雨が降る。", "a key ", "🐉", "x\n\n", "{{char}} sees {{user}}. "]
WRITTEN = ["description", "personality", "speaking_style", "boundaries", "scenario", "examples"]


class Play:
    """A story in memory, which hands `Carried` down its path as the engine does."""

    def __init__(
        self,
        *cards,
        personas=(ALICE,),
        world=None,
        context=4096,
        note="",
        wording=NO_PRESET,
        **chosen,
    ):
        self.preset = wording
        self.cards, self.world, self.context = cards, world, context
        self.settings = StorySettings(**chosen)
        self.setup = Setup(
            cast=tuple(Character(id=n, version=1, name=c.called) for n, c in enumerate(cards)),
            players=tuple(Player(user_id=n, persona=p) for n, p in enumerate(personas)),
            stays=tuple(Stay(character_id=n) for n in range(len(cards))),
            standing_note=note,
        )
        opening = TurnContent(Kind.OPENING, cards[0].called, "OPENING", 0, character_id=0)
        self.turns = [first_turn(1, 1, opening)]

    def post(self, text, by=0, wait=1, direction=""):
        name, at = self.setup.players[by].name, self.turns[-1].at + wait
        self._add(TurnContent(Kind.POST, name, text, at, by, direction))
        return self

    def prompt(self, by=0, knowledge=NOTHING, hint=""):
        card = self.cards[by]
        books = [owner.lore for owner in (card, self.world) if owner and owner.lore]
        known = (by, card, self.world, LoreIndex(books), self.setup, self.settings, self.turns[:])
        story = Story(
            *known, self.turns[-1].at, self.context, hint=hint, preset=self.preset, model=card.model
        )
        remembered = token_budget.cost([*knowledge.memories.lasting, *knowledge.memories.passing])
        self.layout = lay_out(replace(story, memory_tokens=remembered))
        return build_prompt(story, self.layout, knowledge)

    def reply(self, text="Indeed.", by=0, **asked):
        """Returns the prompt that the reply was written from."""
        prompt = self.prompt(by, **asked)
        line = TurnContent(
            Kind.REPLY, self.cards[by].called, text, self.turns[-1].at, character_id=by
        )
        self._add(line, prompt.carried)
        return prompt

    def _add(self, line, carried=None):
        self.turns.append(next_turn(self.turns[-1], line, carried=carried))


def contents(prompt):
    return [message.content for message in prompt.request.messages]


def whole(prompt):
    return "\n".join(contents(prompt))


def settled_part(prompt):
    """All but the last message, which holds what changes from reply to reply."""
    return "".join(f"<{m.role}>{m.content}" for m in prompt.request.messages[:-1])


def in_order(text, *marks):
    return sorted(marks, key=text.index) == list(marks)


def with_lore(*entries, card=MIRA):
    return card.but(lore=Lorebook(entries=entries))


class Chance(random.Random):
    """Parts of stories, from empty to huge."""

    def text(self):
        return self.choice(PIECES) * self.choice([0, 1, 4, 20, 90, 900])

    def name(self):
        return self.choice(["Al", "美玲"]) * self.choice([1, 2, 6, MAX_NAME // 2])

    def some(self, make, least, most):
        return [make() for _ in range(self.randint(least, most))]

    def place(self):
        return {"depth": self.randint(0, 5), "role": self.choice(["system", "user", "assistant"])}

    def entry(self):
        return LoreEntry(
            content=self.text(),
            keys=[self.choice(["key", "雨"])],
            constant=self.random() < 0.3,
            ignore_budget=self.random() < 0.3,
            position=self.choice([None] * 4 + list(Position)),
            **self.place(),
        )

    def lore(self):
        return Lorebook(entries=self.some(self.entry, 0, 4))

    def card(self):
        written = {name: self.text() for name in (*WRITTEN, "system_prompt", "post_history")}
        deep = self.choice([None, None, DepthPrompt(text=self.text(), **self.place())])
        return Card(name=self.name(), lore=self.lore(), depth_prompt=deep, **written)

    def persona(self):
        return Persona(name=self.name(), description=self.text(), boundaries=self.text())

    def knowledge(self):
        recalled = self.some(lambda: RecalledPassage(1, 1, self.name(), self.text(), -1e6, 1), 0, 6)
        lasting, passing, summaries = (self.some(self.text, 0, 9) for _ in range(3))
        memories = Reminders(lasting, passing)
        return Knowledge(recalled, memories=memories, summaries=summaries, state=self.text())

    def play(self):
        world = World(name=self.name(), rules=self.text(), setting=self.text(), lore=self.lore())
        return Play(
            *self.some(self.card, 1, 3),
            personas=self.some(self.persona, 1, 4),
            world=self.choice([None, world]),
            context=self.choice([1024, 1500, 4096, 32_000]),
            note=self.text(),
            length=self.choice(["short", "medium", "long"]),
            point_of_view=self.choice(["as written", "second person"]),
            language=self.choice(["", "", "Welsh", "語" * 40]),
        )


@pytest.mark.parametrize("seed", range(60))
def test_any_story_gives_a_request_that_is_well_formed_fits_and_keeps_its_prefix(seed):
    chance = Chance(seed)
    play, knowledge, earlier = chance.play(), chance.knowledge(), {}
    for number in range(8):
        speaker, player = chance.randrange(len(play.cards)), chance.choice(play.setup.players)
        play.post(f"{chance.text()}#{number}#", player.user_id, chance.choice([1, 99 * HOUR]))
        prompt = play.reply(f"{chance.text()}!", speaker, knowledge=knowledge, hint=chance.text())
        system, *rest = messages = prompt.request.messages

        assert system.role == "system"
        assert [m.role for m in rest] == ["user", "assistant"] * (len(rest) // 2) + ["user"]
        assert all(m.content.strip() for m in messages)
        size = sum(estimate_tokens(m.content) + MESSAGE_TOKENS for m in messages)
        assert size <= play.context - prompt.request.max_tokens
        assert f"#{number}#" in whole(prompt)

        # Only a trim, or text whose author asked for an early place, may disturb the prefix.
        early = [entry.id for entry in prompt.lore if lore_slot(entry)]
        window = (speaker, prompt.carried.window_start, prompt.carried.story_steps, *early)
        if before := earlier.get(window):
            assert system.content == contents(before[0])[0]
            if not before[1] and not play.layout.inserts:
                assert settled_part(prompt).startswith(settled_part(before[0]))
        earlier[window] = prompt, play.layout.inserts


def test_history_is_trimmed_in_blocks_and_passing_lore_leaves_the_prefix_alone():
    play = Play(with_lore(LoreEntry(keys=("comet",), content="It burns. " * 100)))
    known = Knowledge(summaries=[f"Chapter {n} went by quietly." for n in range(200)])
    prompts = [
        play.post(f"{'comet' if n % 5 == 0 else 'sky'} {'and so on ' * 10}").reply(knowledge=known)
        for n in range(120)
    ]
    kept = [settled_part(b).startswith(settled_part(a)) for a, b in pairwise(prompts)]
    assert 2 <= kept.count(False) <= 12
    assert "Chapter 199" in whole(prompts[-1]) and "Chapter 0 " not in whole(prompts[-1])


def test_the_card_the_world_and_the_persona_are_in_the_system_message():
    fields = {name: name.upper() for name in WRITTEN}
    card = Card(name="Mira", tagline="UNSEEN", creator_notes="UNSEEN", **fields)
    world = World(name="Tarn", rules="LAWS", setting="HARBOUR")
    prompt = Play(card, world=world, personas=[ALICE.but(description="SMITH")]).post("Hi").prompt()
    for mark in (*fields.values(), "Tarn", "LAWS", "HARBOUR", "SMITH"):
        assert mark in contents(prompt)[0]
    assert "UNSEEN" not in whole(prompt)


@pytest.mark.parametrize(("field", "at"), [("system_prompt", 0), ("post_history", -1)])
def test_a_cards_instructions_replace_ours_or_wrap_them(field, at):
    def message(text):
        return contents(Play(MIRA.but(**{field: text})).post("Hi").prompt())[at]

    replaced, wrapped = message("BEFORE|AFTER"), message("BEFORE|{{original}}|AFTER")
    ours = wrapped.partition("BEFORE|")[2].partition("|AFTER")[0]
    assert "Alice" in ours and ours in message("")
    assert "BEFORE|AFTER" in replaced and ours not in replaced


@pytest.mark.parametrize(
    ("depth", "order"),
    [(0, "ONE TWO THREE DEEP"), (2, "ONE DEEP TWO THREE"), (99, "DEEP OPENING ONE")],
)
@pytest.mark.parametrize(("role", "sent_as"), [("system", "user"), ("assistant", "assistant")])
def test_a_depth_prompt_stands_that_many_messages_from_the_end(depth, order, role, sent_as):
    play = Play(MIRA.but(depth_prompt=DepthPrompt(text="DEEP {{char}}", depth=depth, role=role)))
    play.post("ONE").reply("TWO")
    prompt = play.post("THREE").prompt()
    assert in_order(whole(prompt), *order.split())
    assert [m.role for m in prompt.request.messages if "DEEP Mira" in m.content] == [sent_as]


def test_a_nickname_stands_for_char():
    card = Card(name="Miranda Vale", nickname="Mira", description="{{char}} owes {{user}}.")
    text = whole(Play(card).post("Hi").prompt())
    assert "Mira owes Alice." in text and "Miranda" not in text


def test_examples_are_dropped_before_any_history_and_stay_out():
    play = Play(MIRA.but(examples="{{char}}: EXAMPLE " + "la " * 200), context=2048)
    texts = [whole(play.post("and so on " * 8).reply()) for _ in range(50)]
    seen = [("EXAMPLE" in text, "OPENING" in text) for text in texts]
    assert seen == sorted(seen, reverse=True)
    assert set(seen) == {(True, True), (False, True), (False, False)}


@pytest.mark.parametrize(
    ("position", "order"),
    [
        (Position.BEFORE_CHARACTER, "LORE DESCRIPTION"),
        (Position.AFTER_CHARACTER, "DESCRIPTION LORE SMITH"),
        (Position.BEFORE_EXAMPLES, "SMITH LORE EXAMPLE"),
        (Position.AFTER_EXAMPLES, "EXAMPLE LORE OPENING"),
        (Position.IN_CHAT, "ONE LORE TWO"),
        (Position.ABOVE_NOTE, "TWO LORE THREE"),
        (Position.BELOW_NOTE, "TWO LORE THREE"),
        (None, "TWO LORE THREE"),
    ],
)
def test_lore_goes_where_it_asks(position, order):
    card = with_lore(LoreEntry(keys=("three",), content="LORE", position=position, depth=2))
    play = Play(card, personas=[ALICE.but(description="SMITH")])
    assert "LORE" not in whole(play.post("ONE").reply("TWO"))
    text = whole(play.post("THREE").prompt())
    assert text.count("LORE") == 1 and in_order(text, *order.split())


def test_constant_lore_with_no_position_joins_the_stable_prefix():
    world = World(name="Tarn", lore=Lorebook(entries=[LoreEntry(constant=True, content="LORE")]))
    assert "LORE" in contents(Play(MIRA, world=world).post("Hi").prompt())[0]


def test_an_outlet_shows_its_lore_only_where_the_card_names_it():
    entry = LoreEntry(keys=("sky",), content="RAIN", position=Position.OUTLET, outlet="weather")
    card = with_lore(entry).but(scenario="Today: <{{outlet::weather}}>")
    assert "Today: <>" in whole(Play(card).post("Hi").prompt())
    assert "Today: <RAIN>" in whole(Play(card).post("The sky?").prompt())
    assert "RAIN" not in whole(Play(with_lore(entry)).post("The sky?").prompt())


def test_lore_timers_are_handed_down_the_path_for_each_character_and_rewind_with_it():
    card = with_lore(LoreEntry(keys=("comet",), content="LORE", sticky=7, scan_depth=1))
    play = Play(card, card.but(name="Bram"))
    assert "LORE" in whole(play.post("A comet!").reply())
    assert "LORE" not in whole(play.post("Hm.").reply(by=1))
    assert ["LORE" in whole(play.post("Hm.").reply()) for _ in range(3)] == [True, True, False]
    del play.turns[3:]
    assert "LORE" in whole(play.post("Hm.").prompt())
    del play.turns[1:]
    assert "LORE" not in whole(play.post("Hm.").prompt())


def test_boundaries_survive_a_huge_card():
    huge = dict.fromkeys(
        ["description", "personality", "scenario", "system_prompt"], "la " * 50_000
    )
    card = MIRA.but(boundaries="Mira never lies.", **huge)
    players = [
        ALICE.but(description="la " * 600, boundaries="No spiders."),
        Persona(name="Bob", boundaries="No drowning."),
    ]
    system = contents(Play(card, personas=players, context=1024).post("Hi").prompt())[0]
    assert all(mark in system for mark in ("Mira never lies.", "No spiders.", "No drowning."))


def test_long_boundaries_are_kept_whole_at_the_cost_of_the_card():
    huge = dict.fromkeys(["description", "personality", "scenario", "system_prompt"], "la " * 9000)
    lists = [" ".join(f"No {who}{n}." for n in range(100)) for who in "abc"]
    players = [Persona(name=f"P{n}", boundaries=text) for n, text in enumerate(lists)]
    system = contents(Play(MIRA.but(**huge), personas=players).post("Hi").prompt())[0]
    assert all(text in system for text in lists)


def test_time_away_is_mentioned_once_and_only_when_long():
    play = Play(MIRA)
    assert "hour" not in whole(play.post("Hi", wait=2 * HOUR).reply())
    assert "3 days" in contents(play.post("Back.", wait=72 * HOUR).post("Hello?").reply())[-1]
    assert "3 days" not in whole(play.post("So.").reply())


def test_knowledge_comes_before_the_latest_post_and_direction_after_it():
    recalled = [
        RecalledPassage(n, n, "Alice", text, 0, 1) for n, text in ((9, "NEWER"), (2, "OLDER"))
    ]
    known = Knowledge(
        recalled, memories=Reminders(["OLD"], ["MEMORY"]), summaries=["SUMMARY"], state="STATE"
    )
    play = Play(MIRA, note="STANDING").post("la " * 9000)
    play.reply()
    prompt = play.post("POST", direction="ASIDE").prompt(knowledge=known, hint="HINT")
    system, *_, last = contents(prompt)
    assert in_order(system, "OLD", "SUMMARY")
    assert in_order(last, "STATE", "MEMORY", "OLDER", "NEWER", "POST", "ASIDE", "STANDING", "HINT")


def test_a_character_hears_others_by_name_and_only_while_present():
    play = Play(MIRA, Card(name="Bram"))
    play.setup = play.setup.but(stays=(Stay(character_id=0), Stay(character_id=1, first=3)))
    play.post("SECRET").reply()
    play.post("Welcome.").reply("Sit down.")
    prompt = play.prompt(by=1)
    assert in_order(contents(prompt)[-1], "Alice: Welcome.", "Mira: Sit down.")
    assert "SECRET" not in whole(prompt) and {'\nAlice: "', '\nMira: "'} <= set(
        prompt.request.stops
    )


def test_settings_reach_the_request_and_leave_the_prefix_alone():
    card = MIRA.but(sampling=Sampling(temperature=0.8, presence_penalty=0.2), model="tuned")
    usual = Play(card).post("Hi").prompt()
    chosen = {"length": "short", "point_of_view": "first person", "language": "Welsh"}
    changed = Play(card, mode="precise", **chosen).post("Hi").prompt()
    assert (usual.request.sampling, usual.request.model) == (card.sampling, "tuned")
    assert changed.request.sampling == card.sampling.but(temperature=0.4)
    assert changed.request.max_tokens < usual.request.max_tokens
    for mark in ("sentences", "first person", "Welsh"):
        assert mark in contents(changed)[-1] and mark not in contents(usual)[-1]
    assert settled_part(changed) == settled_part(usual)
