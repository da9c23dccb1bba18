"""Who can read a private story, as far as a bot without the members intent can know."""

import pytest

from tests.sim.discord import OtherBot, ProxyBot


@pytest.fixture
async def thread(server):
    return await server.play(private=True)


@pytest.fixture
async def only(server, thread):
    timeline = await server.timeline(thread)

    async def only(*people):
        await server.discord.connected()
        return await server.engine.surface.only_read_by(timeline, [each.id for each in people])

    assert await only(server.alice)
    return only


def look_ups(server, thread):
    about = (f"/channels/{thread.id}", f"/channels/{thread.id}/thread-members/{server.alice.id}")
    return sum(each.method == "GET" and each.path in about for each in server.discord.requests)


async def test_a_dm_is_read_by_its_person_and_a_public_thread_by_anyone(server):
    alice, surface = server.alice, server.engine.surface
    await alice.command(alice.dm, "play", character="Maud")
    assert await surface.only_read_by(await server.timeline(alice.dm), [alice.id])
    assert not await surface.only_read_by(await server.timeline(alice.dm), [server.bob.id])
    assert not await surface.only_read_by(await server.timeline(await server.play()), [alice.id])


async def test_playing_on_costs_no_more_requests(server, thread, only):
    before = look_ups(server, thread)
    await server.exchange(thread, f"Hello, {server.discord.bot.mention}.")
    assert await only(server.alice) and await only(server.alice, server.bob)
    assert look_ups(server, thread) == before > 0


async def by_adding(server, thread):
    await server.alice.add_to_thread(thread, server.bob)


async def by_mention(server, thread):
    await server.alice.say(thread, f"(({server.bob.mention}))")


async def by_role(server, thread):
    role = server.guild.add_role("Friends")
    server.guild.members[server.bob.id].roles.append(role)
    await server.alice.say(thread, f"(({role.mention}))")


async def by_edit(server, thread):
    await server.alice.edit(await server.alice.say(thread, "((hm))"), f"(({server.bob.mention}))")


async def by_invitation(server, thread):
    await server.alice.command(thread, "story invite", user=server.bob)


async def while_the_bot_is_off(server, thread):
    await server.stop()
    await by_adding(server, thread)
    await thread.archive()
    await server.start()


async def between_sessions(server, thread):
    server.discord.gateway.sessions.clear()
    await by_adding(server, thread)
    await server.discord.disconnect(resumable=False)


async def while_the_channel_is_hidden_from_the_bot(server, thread):
    await server.channel.deny_bot("view_channel")
    await by_adding(server, thread)
    await server.channel.allow_bot("view_channel")


@pytest.mark.parametrize(
    "let_in",
    [
        *(by_adding, by_mention, by_role, by_edit, by_invitation),
        *(while_the_bot_is_off, between_sessions, while_the_channel_is_hidden_from_the_bot),
    ],
)
async def test_a_silent_reader_is_noticed(server, thread, only, let_in):
    await let_in(server, thread)
    assert server.bob in thread.members
    assert not await only(server.alice)
    assert await only(server.alice, server.bob)
    assert not await only(server.alice)


async def test_one_reader_swapped_for_another(server, thread, only):
    alice, bob = server.alice, server.bob
    await alice.add_to_thread(thread, bob)
    assert await only(alice, bob)
    await bob.remove_from_thread(thread, bob)
    await alice.add_to_thread(thread, server.admin)
    assert not await only(alice, bob)
    await server.admin.remove_from_thread(thread, server.admin)
    assert await only(alice)


async def test_a_swap_between_two_look_ups(server, thread, only):
    await by_adding(server, thread)

    def swap(request):
        if request.path.endswith(f"/thread-members/{server.bob.id}"):
            thread.expel(server.bob, server.bob)
            thread.add(server.alice, server.admin)

    server.discord.on_request = swap
    assert not await only(server.alice, server.bob)


async def test_a_moderator_who_walks_in_counts_once_they_speak(server, thread, only):
    moderator = server.guild.add_member("mo", manage_threads=True)
    await moderator.say(thread, "((Just looking.))")
    assert not await only(server.alice)


async def test_a_proxy_bot_is_no_reader_but_any_other_bot_is(server, thread, only):
    proxy = server.guild.add_member(ProxyBot(server.discord).user)
    await server.alice.add_to_thread(thread, proxy)
    assert await only(server.alice)
    await server.alice.add_to_thread(thread, OtherBot(server.guild))
    assert not await only(server.alice)


@pytest.mark.parametrize("path", [r"/channels/\d+$", "/thread-members/"])
async def test_a_failure_is_doubt_and_is_not_remembered(server, thread, only, path):
    await server.restart()
    server.discord.fail_next("GET", path, 403, code=50001)
    assert not await only(server.alice)
    assert await only(server.alice)
