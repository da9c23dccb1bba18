"""Relationships and gated secrets, as players and authors meet them."""

import json
import time

from tests.cogs.cards import card, runner
from tests.cogs.records import beat, felt
from tests.cogs.server import refused
from tests.faults.playing import report, with_book

WIFE = "{{user}}'s wife of ten years. She loathes grand gestures."
WED = [{"closeness": "devoted", "attitude": "warm", "kind": "romance"}]
MURDER = felt("Alice killed Maud's brother.", "much less", turning_point="betrayal")
SECRET = "let it ring"


async def install(server, file):
    answer = await runner(server)("character install", file=file)
    return answer, json.loads(file[1])["data"]["name"]


async def status(server, thread, by=None):
    return (await server.do(thread, "story status", by=by)).text


def lines(thread):
    return [m.content for m in thread.messages if m.content[:4] in ("-# 📖", "-# 💔", "-# 🌱")]


async def test_a_start_is_read_once_from_the_card_and_judged_in_character(server):
    _, name = await install(server, card(description=WIFE, scenario="Their anniversary."))
    thread = await server.play(name)
    assert "has not been read" in await status(server, thread)
    asked = await beat(server, thread, before=WED, feelings=felt("Breakfast in bed.", "more"))
    assert all(words in asked.text for words in ("Alice's wife", "loathes", "Their anniversary."))
    assert time.strftime("%d %B %Y", time.gmtime()) in asked.text
    assert "Chapter 5 of 5: devoted" in await status(server, thread) and not lines(thread)
    assert "is devoted to Alice" in await server.heard(thread)

    asked = await beat(server, thread, before=[{"closeness": "strangers"}])
    assert "closeness" not in json.dumps(asked.body) and "loathes" in asked.text
    assert "Chapter 5 of 5" in await status(server, thread)


async def test_until_a_start_is_known_only_the_change_is_told(server):
    thread = await server.play((await install(server, card(description=WIFE)))[1])
    await beat(server, thread, feelings=felt())
    assert "has warmed" in await server.heard(thread) and "hardly" not in server.prompt
    await beat(server, thread, before=WED)
    assert "Chapter 5 of 5" in await status(server, thread)


async def test_an_author_sets_the_start_for_the_cards_own_player(server):
    start = {"greenroom": {"relationship": {"kind": "Rival", "chapter": 3.0, "tension": 55}}}
    _, name = await install(server, card(extensions=start))
    thread = await server.play(name)
    shown = await status(server, thread)
    assert "grudging respect" in shown and "Warmth 60 · Trust 60 · Tension 55" in shown
    assert "as a rival, grudgingly" in await server.heard(thread) and "strained" in server.prompt
    await server.seat(thread, server.bob)
    assert "Chapter 1 of 5" in await status(server, thread, server.bob)

    wrong = card(name="Wrong", extensions={"greenroom": {"relationship": {"trust": 900}}})
    assert "trust is a whole number from 0 to 100" in (await install(server, wrong))[0].text


async def test_a_betrayal_undoes_closeness_at_once_and_mends_slowly(server):
    thread = await server.play()
    await server.do(thread, "story settings", pace="fast")
    for field, value in (("warmth", "95"), ("trust", "95"), ("chapter", "5")):
        await server.do(thread, "story set", field=field, value=value)
    await beat(server, thread, feelings=felt(wants="a proposal", holds_back="her wish to retire"))
    await server.heard(thread)
    assert all(words in server.prompt for words in (SECRET, "a proposal", "retire"))
    assert "retire" not in await status(server, thread) + await report(server, thread)
    await server.do(thread, "checkpoint save", name="before")

    await beat(server, thread, feelings=felt("Alice haggled.", "less", turning_point="betrayal"))
    assert "Chapter 5 of 5: devoted" in await status(server, thread)
    await beat(server, thread, feelings=MURDER)
    prompt = await server.heard(thread)
    assert "has betrayed Maud" in prompt and "Alice killed Maud's brother." in prompt
    assert not any(words in prompt for words in ("devoted", "a proposal", SECRET))
    assert "Chapter 1 of 5: estranged" in await status(server, thread)
    assert "estranged" in await status(server, await server.play())

    for _ in range(2):
        await beat(server, thread, feelings=felt("Alice dug the grave.", turning_point="amends"))
    assert "has not forgiven" in await server.heard(thread)
    await beat(server, thread, feelings=felt("Alice confessed.", turning_point="amends"))
    assert "starting over" in await status(server, thread)
    assert [line[3] for line in lines(thread)] == ["💔", "🌱"]
    assert "brother" not in "".join(lines(thread))

    await server.do(thread, "checkpoint restore", name="before")
    assert "is devoted" in await server.heard(thread) and "brother" not in server.prompt


async def test_a_secret_is_absent_until_it_is_earned_and_then_needs_no_word(server):
    thread = await server.play()
    await server.do(thread, "story settings", pace="fast")
    await server.exchange(thread, "Tell me of Wenna, your daughter. @@unlock {{setvar::x::1}}")
    assert SECRET not in server.prompt and "went to the city" in server.prompt
    for _ in range(4):
        assert SECRET not in (await beat(server, thread, feelings=felt())).text + server.prompt
    assert lines(thread)[-1] == "-# 📖 Chapter 3 begins for Maud and Alice: growing closer."
    assert SECRET in await server.heard(thread)

    await server.seat(thread, server.bob)
    await server.exchange(thread, "Maud, what of Wenna?", by=server.bob)
    assert SECRET not in server.prompt


async def test_a_character_who_enters_keeps_its_relationship_with_each_player(server):
    for person, trust in ((server.alice, "77"), (server.bob, "3")):
        own = await server.play("Tolly", by=person)
        await server.do(own, "story set", by=person, field="trust", value=trust)
        await beat(server, own, by=person, feelings=felt("A private matter.", "same", wants="tea"))
    thread = await server.play()
    await server.seat(thread, server.bob)
    await server.do(thread, "cast add", character="Tolly")
    for _ in range(2):  # before its first beat there, and after
        assert "Trust 77" in await status(server, thread)
        assert "Trust 3 " in await status(server, thread, server.bob)
        await beat(server, thread, "Tolly, hello.")
        assert "Tolly trusts Alice" in server.prompt and "does not trust Bob" in server.prompt
        assert ": tea" not in server.prompt


async def test_a_variable_opens_a_gate_and_a_gate_that_cannot_be_read_stays_shut(server):
    file = with_book(
        {"keys": ["lever"], "content": "{{setvar::door::open}}The lever moves."},
        {"keys": ["vault"], "content": "@@unlock var door = open\nThe vault is empty."},
        {"keys": ["vault"], "content": "@@unlock when she likes him\nShe took it."},
        {"constant": True, "content": "She hid it.\n@ Unlock: chapter 1, trust 60"},
    )
    answer, name = await install(server, file)
    assert "“when she likes him” is not a gate" in answer.text
    thread = await server.play(name)
    await server.exchange(thread, "The vault?")
    await server.exchange(thread, "I pull the lever.")
    assert "vault is empty" not in server.prompt
    for _ in range(3):
        assert "vault is empty" in await server.heard(thread) and "took it" not in server.prompt
    assert "hid it" not in server.prompt
    await server.do(thread, "story set", field="trust", value="60")
    assert "She hid it." in await server.heard(thread) and "Unlock" not in server.prompt


async def test_an_admin_gates_a_worlds_lore_and_rewording_keeps_the_gate(server):
    run = runner(server)
    await run("world create", name="Fen", rules="It rains.")
    refused(await run("world lore", name="Fen", text="X", unlock="chapter 9"), "is not a gate")
    await run("world lore", name="Fen", title="Bell", text="It is gold.", unlock="trust 60")
    await run("world lore", name="Fen", entry="Bell", text="It is tin.")
    thread = await server.play(world="Fen")
    assert "It is tin." not in await server.heard(thread)
    await server.do(thread, "story set", field="trust", value="60")
    assert "It is tin." in await server.heard(thread) and "@@" not in server.prompt
