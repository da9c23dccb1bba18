"""Background work counts against the user whose act caused it."""

import asyncio
import json
import re
import time

import pytest

from bot.domain.budgets import period
from bot.domain.realms import server_realm
from bot.domain.turns import MAX_UNREAD_BEATS
from bot.store import spending
from tests.sim.model import Reply

AT_REST = {"chronicler_idle_seconds": 3600}


def readings(server):
    return [each for each in server.model.requests if "New passage" in each.text]


def tell_back(request):
    """A reading, or a summary, that repeats the capitals in what it was given."""
    said = request.messages[-1]["content"].rpartition("New passage")[2]
    marks = " ".join(re.findall(r"\b(?!JSON)[A-Z]{3,}", said))
    return (
        json.dumps({"happened": f"So {marks}"}) if "New passage" in request.text else f"So {marks}"
    )


async def spent(server, person=None):
    realm, month = server_realm(server.guild.id), period("monthly", time.time())
    account = spending.Account(realm, person.id if person else spending.EVERYONE, month)
    return await server.engine.db.reading(spending.total, account)


async def caught_up(server):
    await server.engine.state.worker.settled()
    await server.engine.recall.settled()


async def beat(server, thread, words, by=None):
    """Two exchanges. Returns the first post."""
    await server.exchange(thread, words, by=by)
    post = next(each for each in reversed(thread.messages) if each.content == words)
    await server.exchange(thread, "And then?", by=by)
    return post


async def edit(server, thread, post, words, by):
    revision = (await server.timeline(thread)).revision
    await by.edit(post, words)
    await server.revised(thread, revision + 1)


async def shared_story(server):
    """The opening, Alice's first exchange and Bob's joining end a beat; then comes one of Bob's."""
    server.model.answerer = tell_back
    thread = await server.play()
    await server.exchange(thread, "Hello.")
    await server.seat(thread, server.bob)
    post = await beat(server, thread, "I bring OIL", by=server.bob)
    await beat(server, thread, "I bring BREAD")
    await caught_up(server)
    return thread, post


@pytest.fixture
def configured():
    return AT_REST


async def test_an_import_reads_one_branch_at_the_importers_expense(server):
    thread = await server.play()
    answer = await server.alice.command(thread, "story export", format="json")
    story = json.loads(answer.message.attachments[0].data)
    root, name = story["turns"][0], story["turns"][0]["speaker"]
    story["timelines"] = []
    for branch in range(20):
        parent = root["id"]
        for depth in range(1, 4 * (MAX_UNREAD_BEATS + 5)):
            said = (
                {"kind": "post"} if depth % 2 else {"kind": "reply", "character": root["character"]}
            )
            number = 1000 * (branch + 1) + depth
            story["turns"].append({"id": number, "parent": parent, "text": f"B{branch}.", **said})
            parent = number
        story["timelines"].append({"title": f"{name} {branch}", "head": parent})
    upload = ("story.json", json.dumps(story).encode())
    answer = await server.bob.command(server.channel, "story import", file=upload)
    assert "Imported" in answer.text
    await server.restart()
    await server.engine.state.worker.settled()
    assert 0 < len(readings(server)) <= MAX_UNREAD_BEATS + 4  # a restart may cut a call short
    assert all("B0." in each.text for each in readings(server))
    assert (await spent(server, server.bob)) == await spent(server)


async def test_a_burst_of_edits_is_read_once_and_the_editor_pays_after_a_restart(server):
    thread, post = await shared_story(server)
    owners, guests, asked = (
        await spent(server, server.alice),
        await spent(server, server.bob),
        len(readings(server)),
    )
    for number in range(60):
        await edit(server, thread, post, f"I bring OIL{number}", server.bob)
    await server.restart()
    await caught_up(server)
    [again] = readings(server)[asked:]
    assert "OIL59" in again.text
    assert await spent(server, server.alice) == owners
    assert (await spent(server, server.bob)).calls == guests.calls + 1


async def test_a_guests_branch_costs_the_owner_nothing(server):
    thread, _ = await shared_story(server)
    reply = await server.exchange(thread, "I bring SALT")  # it is left in an open beat
    owners, asked = await spent(server, server.alice), len(readings(server))
    await server.bob.menu(reply, "Branch from here")
    branch = server.channel.threads[-1]
    await server.settled(branch)
    for _ in range(2):
        await server.do(branch, "continue", by=server.bob)
    await caught_up(server)
    assert any("SALT" in each.text for each in readings(server)[asked:])
    assert await spent(server, server.alice) == owners


@pytest.mark.parametrize("configured", [AT_REST | {"context_tokens": 1500}])
async def test_a_guest_who_has_run_out_holds_nobody_up_and_loses_nothing(server):
    patron = server.guild.add_role("Patron")
    server.alice = server.guild.add_member("ann", nick="Ann", roles=[patron])
    await server.restart()
    await server.admin.command(server.channel, "admin budget", role=patron, daily_tokens=10**6)
    thread, post = await shared_story(server)
    for _ in range(6):
        await beat(server, thread, "We walk on. " * 40 + "Far.")
    await caught_up(server)
    assert any("Condense" in each.text and "OIL" in each.text for each in server.model.requests)

    await server.admin.command(server.channel, "admin budget", scope="each member", daily_tokens=1)
    asked = len(server.model.requests)
    await edit(server, thread, post, "I bring WINE", server.bob)
    await beat(server, thread, "I bring FISH")
    await caught_up(server)
    recap = (await server.do(thread, "story recap")).text
    assert "So FISH" in recap and "BREAD" in recap and "OIL" not in recap
    assert not [e for e in server.model.requests[asked:] if "WINE" in e.text and not e.streamed]

    await server.restart()
    await caught_up(server)
    owners = await spent(server, server.alice)
    await server.admin.command(server.channel, "admin budget", scope="each member", reset=True)
    await caught_up(server)
    assert "WINE BREAD" in (await server.do(thread, "story recap")).text
    assert await spent(server, server.alice) == owners


async def test_an_edit_elsewhere_does_not_make_the_owner_pay_twice(server):
    thread, _ = await shared_story(server)
    release, asked = asyncio.Event(), len(readings(server))
    server.model.answer(Reply('{"happened": "So TEA"}', hold=release))
    await beat(server, thread, "I bring TEA")
    await server.exchange(thread, "A typo", by=server.bob)
    await server.model.until(lambda: readings(server)[asked:])
    await edit(server, thread, thread.messages[-2], "No typo", server.bob)
    release.set()
    await caught_up(server)
    assert len(readings(server)[asked:]) == 1
    assert "So TEA" in (await server.do(thread, "story recap")).text


class TestWithEveryService:
    @pytest.fixture
    def configured(self, model, moderation):
        model.models.append("guard")
        memory = {"memories": [{"text": "Alice keeps bees."}, {"text": "Alice has a boat."}]}
        model.answerer = lambda request: "safe" if request.model == "guard" else json.dumps(memory)
        return AT_REST | {
            "guard_model": "guard",
            "moderation_base_url": moderation.url,
            "moderation_api_key": "moderation-key",
            "embedding_base_url": model.url,
            "embedding_api_key": model.key,
            "embedding_model": "embedder",
        }

    async def test_every_call_after_the_start_has_a_user(self, server):
        async def unclaimed():
            await caught_up(server)
            async with server.engine.db.read() as tx:
                rows = await tx.all("SELECT * FROM spending WHERE LENGTH(period) = 7")
            members = sum(row["calls"] for row in rows if row["user_id"])
            return sum(row["calls"] for row in rows if not row["realm"]) - members

        at_start = await unclaimed()  # the embedding model has been tried out
        await server.bob.command(server.channel, "characters", query="lighthouse")
        thread = await server.play()
        post = await beat(server, thread, "I keep bees.")
        for _ in range(5):
            await beat(server, thread, "I have a boat.")
        await server.do(thread, "story set", field="time", value="dusk")
        for text in ("I am fond of plums.", "I was born inland."):
            await server.do(thread, "memory add", text=text)
        await server.do(thread, "memory search", query="fruit")
        await server.do(thread, "story prompt")
        reply = await server.exchange(thread, "(OOC: make it rain) Hello.")
        form = (await server.alice.menu(reply, "Edit reply")).modal
        await server.alice.submit(form, dict.fromkeys(form.fields, "It rains."))
        assert await unclaimed() == at_start

        embedded = len(server.model.embedded)
        for number in range(30):
            await edit(server, thread, post, f"I keep {number} hives.", server.alice)
        assert await unclaimed() == at_start
        hives = [texts for texts in server.model.embedded[embedded:] if "hives" in str(texts)]
        assert "29 hives" in str(hives) and len(hives) < 10
