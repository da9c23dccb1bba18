"""The server's part in DAVE: it keeps the MLS group in step with who is in the room."""

import itertools

from . import mls
from .link import Link
from .protocol import Op


class Group:
    def __init__(self, room):
        self.room, self.epoch = room, 0
        self._leaves = []  # the members by their place in the MLS tree; None is a free place
        self._by_age = []  # Discord takes the first commit to arrive, and we the eldest's
        self.new_transition, self._work = itertools.count(1).__next__, None

    def stir(self):
        """Have the group catch up with whatever has changed."""
        if self.idle:
            self._work = self.room.sim.voice.spawn(self._catch_up())

    @property
    def idle(self):
        if self._work and self._work.done() and not self._work.cancelled():
            self._work.result()
        return not self._work or self._work.done()

    async def _catch_up(self):
        while self.room.dave_version and await self._step():
            pass
        self.room.sim.changed()

    async def _step(self):
        """Make one change, if one is due."""
        present = [each if isinstance(each, Link) else each.keys for each in self.room.members]
        staying = [each for each in self._by_age if each in present and each.in_group]
        waiting = [each for each in present if each.key_package]
        if not staying:
            self.epoch, self._leaves, self._by_age = 0, [], []
            if len(waiting) < 2:
                return False
            founder = waiting.pop(0)
            founder.in_group, founder.key_package = True, None
            self._leaves, self._by_age = [founder], [founder]
            await self._change([founder], waiting[0])
        elif waiting:
            await self._change(staying, waiting[0])
        elif len(staying) == 1:
            staying[0].start_over()
        elif staying != self._by_age:
            await self._change(staying, None)
        else:
            return False
        return True

    async def _change(self, staying, newcomer):
        """One commit, which removes all but `staying` and adds any `newcomer`."""
        members = [*staying, newcomer] if newcomer else staying
        user_ids = {str(each.user.id) for each in members}
        link = next((each for each in members if isinstance(each, Link)), None)
        people = [each for each in members if each is not link]
        removed = [at for at, each in enumerate(self._leaves) if each and each not in staying]
        key_package = newcomer and newcomer.key_package
        proposals = mls.proposals(self.room.channel.id, self.epoch, removed, key_package)

        commits = {}
        if link in staying:
            commits[link] = await link.commit_to(proposals)
            if not commits[link]:
                return
        commits |= {each: each.commit_to(proposals, user_ids) for each in people if each in staying}
        commit, welcome = mls.split_commit(commits[staying[0]])
        transition = self.new_transition() if self.epoch else 0
        self._advance(members, removed, newcomer)

        for person in people:
            if person is newcomer:
                person.take_welcome(welcome, user_ids)
            else:
                person.take_commit(commit)
            if link:
                person.listen_to(link.user)
        if link:
            op, news = (Op.WELCOME, welcome) if link is newcomer else (Op.ANNOUNCE_COMMIT, commit)
            await link.prepare(op, transition, news)
        for person in people:
            person.execute()
        if link:
            await link.execute(transition)

    def _advance(self, members, removed, newcomer):
        self.epoch, self._by_age = self.epoch + 1, members
        for leaf in removed:
            self._leaves[leaf] = None
        if newcomer:
            newcomer.in_group, newcomer.key_package = True, None
            if None not in self._leaves:
                self._leaves.append(None)
            self._leaves[self._leaves.index(None)] = newcomer
