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


def reading(request):
    """Repeats every mark that it is given in every witnessed record, so that a leak would show."""
    marks = " ".join(sorted(marks_in(request.text))[-6:])
    if "New passage" not in request.text:
        return f"Long ago: {marks}."
    new = " ".join(sorted(marks_in(request.text.rpartition("New passage")[2])))
    return json.dumps({"happened": f"They spoke of {new}.", "gained": [f"key {marks}"]})


class SharedScene:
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
                w for w in ("story so far", "Earlier in", "key zq") if w in request.text
            }


@pytest.mark.parametrize("configured", [{"context_tokens": 2600}])
async def test_fifty_turns_at_a_shared_table(server):
    carol = server.guild.add_member("carol", nick="Carol")
    server.model.answerer = reading
    thread, alice, bob = await server.play(), server.alice, server.bob
    scene = SharedScene(server, thread)
    scene.proxied = carol
    await scene.play(4)
    await server.seat(thread, bob)
    scene.players.append(bob)
    await scene.change_cast("add", "Tolly")
    await scene.play(10)
    await server.admin.say(thread, "CHATTER: this is fun to watch")
    await server.seat(thread, carol)
    scene.players.append(carol)
    await scene.change_cast("add", "Ziba")
    await scene.play(8)

    await server.do(thread, "checkpoint save", name="the fork")
    at_fork = list(scene.heard)
    await scene.change_cast("remove", "Tolly")
    await scene.play(5)
    await server.do(thread, "checkpoint restore", name="the fork")
    scene.heard, scene.cast = list(at_fork), ["Maud", "Tolly", "Ziba"]
    await scene.play(5)
    await scene.change_cast("remove", "Maud")
    await server.do(thread, "story leave")
    scene.players.remove(alice)
    await scene.play(6)
    await scene.change_cast("add", "Maud")
    await scene.play(6)

    await bob.command(thread, "checkpoint branch", name="the fork")
    scene.thread = server.channel.threads[-1]
    scene.heard, scene.cast = list(at_fork), ["Maud", "Tolly", "Ziba"]
    await server.settled(scene.thread)
    await scene.play(6)

    if path := os.environ.get("SCENE_TRANSCRIPT"):
        Path(path).write_text(f"{thread.transcript()}\n\n{scene.thread.transcript()}")
    assert scene.posts == 50 and len(scene.layers) == 3, scene.layers
    assert any("Corvid: " in request.text for request in server.model.replies)
    assert not any("CHATTER" in request.text for request in server.model.requests)
    assert not server.discord.refusals
