"""A whole evening at a shared table. SCENE_TRANSCRIPT=FILE writes the thread out, to be read."""

import json
import os
import re
from itertools import count
from pathlib import Path

import pytest

from tests.machine.marks import mark, marks_in
from tests.sim.discord.proxies import ProxyBot

PLACES = ("mill", "well", "forge", "chapel", "jetty")


def chronicle(request):
    """Repeats every mark that it is given in every record, so that a leak would show."""
    marks = " ".join(sorted(marks_in(request.text))[-6:])
    if "New passage" not in request.text:
        return f"Long ago: {marks}."
    new = " ".join(sorted(marks_in(request.text.rpartition("New passage")[2])))
    return json.dumps({"happened": f"They spoke of {new}.", "location": f"room {marks}"})


class Evening:
    def __init__(self, server, thread):
        self.server, self.thread = server, thread
        self.proxy, self.proxied = ProxyBot(server.discord), None
        self.players, self.cast = [server.alice], ["Maud"]
        self.heard = []  # along the path: each mark, and who was there for it
        self.numbers, self.posts, self.layers = count(1), 0, set()

    async def change_cast(self, verb, name):
        await self.server.do(self.thread, f"cast {verb}", by=self.players[0], character=name)
        (self.cast.append if verb == "add" else self.cast.remove)(name)

    async def play(self, posts):
        for _ in range(posts):
            self.posts += 1
            player = self.players[self.posts % len(self.players)]
            await self.exchange(player, self.cast[self.posts // 2 % len(self.cast)])

    async def exchange(self, player, name):
        server, said, reply = self.server, mark(next(self.numbers)), mark(next(self.numbers))
        self.heard += [(each, set(self.cast)) for each in (said, reply)]
        place = PLACES[self.posts % len(PLACES)]
        post = f"{name}, I hid {said} at the {place}."
        answer = f'*A nod.* "Then {reply} stays between us." ' + "The rain keeps on. " * 8
        server.model.reply_with = answer
        asked = len(server.model.replies)
        if player is self.proxied:
            await self.proxy.say(player, self.thread, post, "Corvid")
        else:
            await player.say(self.thread, post)
        await server.discord.until(lambda: reply in self.thread.messages[-1].content)
        await server.settled(self.thread)
        await server.engine.state.worker.settled()
        assert self.thread.messages[-1].author_name.startswith(name)
        assert self.thread.transcript().count(reply) == 1

        witnessed = {each for each, present in self.heard if name in present}
        for request in server.model.replies[asked:]:
            assert re.match(r"You are (\w+)", request.text)[1] == name
            assert said in request.text and marks_in(request.text) <= witnessed
        if len(witnessed) < len(self.heard):
            self.layers |= {
                w for w in ("story so far", "Earlier in", "room zq") if w in request.text
            }


@pytest.mark.parametrize("configured", [{"context_tokens": 2600}])
async def test_fifty_turns_at_a_shared_table(server):
    carol = server.guild.add_member("carol", nick="Carol")
    server.model.answerer = chronicle
    thread, alice, bob = await server.play(), server.alice, server.bob
    evening = Evening(server, thread)
    evening.proxied = carol
    await evening.play(4)
    await server.seat(thread, bob)
    evening.players.append(bob)
    await evening.change_cast("add", "Tolly")
    await evening.play(10)
    await server.admin.say(thread, "CHATTER: this is fun to watch")
    await server.seat(thread, carol)
    evening.players.append(carol)
    await evening.change_cast("add", "Ziba")
    await evening.play(8)

    await server.do(thread, "checkpoint save", name="the fork")
    at_fork = list(evening.heard)
    await evening.change_cast("remove", "Tolly")
    await evening.play(5)
    await server.do(thread, "checkpoint restore", name="the fork")
    evening.heard, evening.cast = list(at_fork), ["Maud", "Tolly", "Ziba"]
    await evening.play(5)
    await evening.change_cast("remove", "Maud")
    await server.do(thread, "story leave")
    evening.players.remove(alice)
    await evening.play(6)
    await evening.change_cast("add", "Maud")
    await evening.play(6)

    await bob.command(thread, "checkpoint branch", name="the fork")
    evening.thread = server.channel.threads[-1]
    evening.heard, evening.cast = list(at_fork), ["Maud", "Tolly", "Ziba"]
    await server.settled(evening.thread)
    await evening.play(6)

    if path := os.environ.get("SCENE_TRANSCRIPT"):
        Path(path).write_text(f"{thread.transcript()}\n\n{evening.thread.transcript()}")
    assert evening.posts == 50 and len(evening.layers) == 3, evening.layers
    assert any("Corvid: " in request.text for request in server.model.replies)
    assert not any("CHATTER" in request.text for request in server.model.requests)
    assert not server.discord.refusals
