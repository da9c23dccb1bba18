import pytest

from bot.domain.realms import Actor, server_realm
from bot.domain.reports import Decision, Shown
from bot.engine.moderation.reports import REPORTS_PER_HOUR, REPORTS_PER_MESSAGE
from bot.errors import NotAllowed, NotFound, Refusal
from bot.store import reports
from tests.cogs.server import refused, said


async def report(person, message, reason=""):
    form = await person.menu(message, "Report")
    return await person.submit(form.modal, {"Reason": reason}) if form.modal else form


async def press(person, message, label):
    """Returns what the presser alone is told."""
    answer = await person.click(message, label)

    def told():
        return [each for each in answer.messages if each.ephemeral and each is not message]

    return (await person.sim.until(told))[-1].text


async def staffed(server):
    """A channel for reports, and a moderator."""
    desk = server.guild.add_channel("desk")
    moderator = server.guild.add_member("mo", manage_messages=True)
    await server.discord.connected()
    await server.admin.command(server.channel, "admin settings", report_channel=desk)
    return desk, moderator


async def stored(server, sql):
    async with server.engine.db.read() as tx:
        return [tuple(row) for row in await tx.all(sql)]


async def audit(server, **options):
    return (await server.admin.command(server.channel, "admin audit", **options)).text


def labels(message):
    return [button.label for button in message.buttons]


async def test_a_reported_reply_is_removed_from_every_branch_and_its_prompter_blocked(server):
    desk, mo = await staffed(server)
    alice, bob, admin = server.alice, server.bob, server.admin
    thread = await server.play()
    reply = await server.exchange(thread, "PROMPT **loud** @everyone", "NASTY words.")
    await alice.menu(reply, "Branch from here")
    branch = server.channel.threads[-1]
    await server.settled(branch)
    assert "NASTY" in branch.transcript()

    answer = await report(bob, reply, f"[see](https://example.com) {admin.mention}")
    assert answer.ephemeral and "Sent to the moderators" in answer.text
    [card] = desk.messages
    assert "NASTY" in card.text and r"PROMPT \*\*loud\*\*" in card.text and r"\[see]" in card.text
    assert f"Prompted by {alice.mention}" in card.text and not card.pings
    refused(await report(bob, reply), "already reported")
    refused(await report(mo, card), "itself a report")
    rows = await stored(server, "SELECT * FROM reports")
    assert "NASTY" not in str(rows) and rows[0][-2:] == (desk.id, card.id)
    assert {*await stored(server, "SELECT user_id FROM report_quotes")} == {(alice.id,), (bob.id,)}

    await server.restart()
    assert "That is for admins" in await press(bob, card, "Remove")
    assert "Manage Server" in await press(mo, card, "Retire the character")
    assert "Removed." in await press(mo, card, "Remove")
    assert f"Removed by {mo.mention}" in card.content
    assert labels(card) == ["Block the user", "Retire the character"]
    for place in (thread, branch):
        assert "NASTY words." not in [each.content for each in place.messages]
        assert "NASTY" not in await server.heard(place)

    assert "Blocked" in await press(mo, card, "Block the user")
    refused(await alice.command(thread, "undo"), "blocked")
    assert "Retired" in await press(admin, card, "Retire the character")
    assert not card.buttons and f"Character retired by {admin.mention}" in card.content
    refused(await bob.command(server.channel, "play", character="Maud"), "Maud")
    log = await audit(server)
    for deed in ("report: remove", f"block · {alice.mention}", "retire · character Maud"):
        assert deed in log
    assert f"report channel: {desk.mention}" in log and "NASTY" not in log
    assert "retire" not in await audit(server, by=mo) and not server.discord.refusals


async def test_reports_wait_without_a_channel_and_an_undeletable_post_stays_out(server):
    alice, bob, admin = server.alice, server.bob, server.admin
    thread = await server.play()
    await server.exchange(thread, "INSULT", "Hm.")
    post = next(each for each in thread.messages if each.content == "INSULT")
    assert "no channel is set" in (await report(bob, post, "FIRST")).text
    desk, _ = await staffed(server)
    await desk.deny_bot("send_messages")
    chat = await alice.say(server.channel, "CHATTER")
    assert "could not post it" in (await report(bob, chat, "SECOND")).text
    await desk.allow_bot("send_messages")
    await desk.deny_bot("embed_links")
    await report(admin, chat, "THIRD")
    [card] = desk.messages
    assert "CHATTER" in card.content and "CHATTER" not in str(
        await stored(server, "SELECT * FROM reports")
    )

    refused(await bob.command(server.channel, "admin reports", force=True), "Manage Server")
    listing = (await admin.command(server.channel, "admin reports")).message
    assert "waiting: 3" in listing.text and "SECOND" in listing.text
    first, stale = [(await admin.click(listing, "1")).message for _ in range(2)]
    assert "INSULT" in first.text and f"Written by {alice.mention}" in first.text
    assert "could not delete the message" in await press(admin, first, "Remove")
    assert "already settled" in await press(admin, stale, "Dismiss")
    assert "Removed by" in stale.content and "Dismissed" not in stale.content
    assert "could not delete" in stale.content
    await alice.edit(post, "INSULT again")
    assert "INSULT" not in await server.heard(thread) and not post.deleted

    await press(admin, (await admin.click(listing, "3")).message, "Dismiss")
    assert "Dismissed by" in card.content and "CHATTER" in card.content and not card.buttons
    assert "waiting: 1" in (await admin.command(server.channel, "admin reports")).text
    assert not server.discord.refusals


async def test_the_longest_report_fits_and_the_bots_own_notice_can_be_removed(server):
    desk, mo = await staffed(server)
    thread = await server.play()
    for _ in range(3):
        words = "".join(f"_a_ 🎭 w{number:03}. " for number in range(130))
        reply = await server.exchange(thread, "*🎭 " * 450, words)
    await report(server.bob, reply, "*" * 500)
    assert len(desk.messages[0].embeds[0]["fields"]) == 5

    await server.do(thread, "pause")
    notice = next(each for each in thread.messages if "Paused" in each.content)
    await report(server.bob, notice)
    assert labels(desk.messages[1]) == ["Dismiss", "Remove"]
    assert "The message is gone" in await press(mo, desk.messages[1], "Remove")
    assert notice.deleted and not server.discord.refusals


async def test_a_blocked_user_is_ignored_and_refused_in_that_realm_alone(server):
    alice, admin, channel = server.alice, server.admin, server.channel
    thread = await server.play()
    reply = await server.exchange(thread, "Hello", "Well met.")
    post = next(each for each in thread.messages if each.content == "Hello")
    refused(await server.bob.command(channel, "admin block", user=alice, force=True), "Manage")
    refused(await admin.command(channel, "admin block", user=admin), "yourself")
    await admin.command(channel, "admin block", user=alice, reason="SPAM")
    refused(await admin.command(channel, "admin block", user=alice), "already")
    assert "SPAM" in (await admin.command(channel, "admin unblock")).text

    await alice.edit(post, "SNEAKED")
    await alice.say(thread, "UNHEARD")
    for place, command, options in [
        (channel, "play", {"character": "Maud"}),
        (channel, "characters", {}),
        (channel, "persona create", {"name": "Ann", "description": "x"}),
        (channel, "persona list", {}),
        (channel, "memory add", {"text": "I like tea", "character": "Maud"}),
        (channel, "memory list", {}),
        (channel, "story list", {}),
        (channel, "mycharacter list", {}),
        (thread, "retry", {}),
        (thread, "story export", {}),
    ]:
        refused(await alice.command(place, command, **options), "blocked")
    assert "You are blocked" not in (await alice.command(channel, "usage")).text
    offered = (await alice.command(channel, "help")).text
    assert "</usage:" in offered and "</play:" not in offered
    assert "saved" in (await report(alice, reply)).text
    await alice.command(alice.dm, "persona create", name="Ann", description="x")
    assert await stored(server, "SELECT name FROM personas") == [("Ann",)]

    await admin.command(channel, "admin unblock", user=alice)
    heard = await server.heard(thread)
    assert "Hello" in heard and "UNHEARD" not in heard and "SNEAKED" not in heard
    assert "SPAM" in await audit(server) and "unblock" in await audit(server)


async def test_a_report_from_a_dm_reaches_the_operator_or_names_them(server):
    alice, admin = server.alice, server.admin
    await alice.command(alice.dm, "play", character="Maud")
    await server.settled(alice.dm)
    reply = await server.exchange(alice.dm, "Hello", "NASTY words.")
    refused(await report(alice, reply), "Nothing was sent", "operator")

    desk = server.guild.add_channel("desk")
    server.settings = server.settings.model_copy(update={"report_channel": desk.id})
    await server.restart()
    assert "Sent to whoever runs me" in (await report(alice, reply)).text
    [card] = desk.messages
    assert "NASTY" in card.text and labels(card) == ["Dismiss", "Remove"]
    assert "No reports" in (await admin.command(server.channel, "admin reports")).text
    assert "waiting: 1" in (await admin.command(desk, "admin reports")).text
    await press(admin, card, "Remove")
    assert reply.deleted and "NASTY" not in await server.heard(alice.dm)


async def test_floods_are_bounded_and_other_realms_decide_nothing(server):
    engine, realm = server.engine, server_realm(1)

    async def file(user_id, message_id, reason=""):
        actor = Actor(realm, user_id, "someone")
        return (
            await engine.moderation.reporting.file(actor, Shown(5, message_id), 9, reason)
        ).case.report

    with pytest.raises(Refusal, match="500"):
        await file(1, 1, "x" * 501)
    made = [await file(1, message_id) for message_id in range(1, REPORTS_PER_HOUR + 1)]
    with pytest.raises(Refusal, match="last hour"):
        await file(1, 99)
    for user_id in range(2, REPORTS_PER_MESSAGE + 1):
        await file(user_id, 1)
    with pytest.raises(Refusal, match="Several people"):
        await file(50, 1)

    outsider = Actor(server_realm(2), 7, "far", manages_realm=True, moderates=True)
    for decision in Decision:
        with pytest.raises(NotFound):
            await engine.moderation.review.decide(outsider, 5, made[0].id, decision)
    assert not await engine.moderation.review.waiting(outsider, 5)

    first, accused = (Actor(realm, user_id, "mod", moderates=True) for user_id in (8, 9))
    presses = [
        await engine.moderation.review.decide(first, 5, made[0].id, Decision.BLOCK) for _ in "ab"
    ]
    assert [each.changed for each in presses] == [True, False]
    with pytest.raises(NotAllowed):
        await engine.moderation.review.decide(accused, 5, made[1].id, Decision.DISMISS)
    async with engine.db.read() as tx:
        assert len(await reports.waiting(tx, realm)) == REPORTS_PER_HOUR + REPORTS_PER_MESSAGE - 2
    assert await stored(server, "SELECT action FROM audit ORDER BY id") == [
        ("report: block",),
        ("block",),
    ]


async def test_admins_and_moderators_deeds_are_logged_and_outlast_a_rewind(server):
    _, mo = await staffed(server)
    admin, channel = server.admin, server.channel
    thread = await server.play()
    await server.seat(thread, server.bob)
    first = await server.exchange(thread, "One", "First.")
    await server.exchange(thread, "Two", "Second.")
    await server.do(thread, "undo")  # the owner's own is not logged
    await server.do(thread, "redo", by=mo)
    await server.do(thread, "undo", by=mo)
    await server.do(thread, "redo")
    await mo.menu(first, "Rewind to here")
    await server.do(thread, "story leave", by=mo, user=server.bob)
    assert "First." in said(thread)

    card = ("zed.json", b'{"name": "*Zed*", "description": "A cook.", "first_mes": "Hi."}')
    await admin.command(channel, "character install", file=card)
    await admin.command(channel, "world create", name="Fen", setting="Wet.")
    await admin.command(channel, "world attach", character="*Zed*", world="Fen")
    await admin.command(channel, "admin bind", character="*Zed*")
    await server.settled(channel)
    await admin.command(channel, "admin unbind")
    refused(await admin.command(channel, "admin unbind"), "No character")
    assert [row[0] for row in await stored(server, "SELECT action FROM audit ORDER BY id")] == [
        *("setting", "redo", "undo", "rewind", f"unseat {server.bob.mention}"),
        *("install", "publish", "attach", "bind", "unbind"),
    ]
    assert r"character \*Zed\*, version 1" in await audit(server)
    refused(await mo.command(channel, "admin audit", force=True), "Manage Server")
