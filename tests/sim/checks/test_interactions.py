import pytest
from discord.http import Route

from tests.sim.checks.tiny_bot import refused
from tests.sim.discord import ClientRefusal


async def test_a_command_with_options_after_a_defer(sim, bot, guild, channel, ann):
    options = {"file": ("a.txt", b"x"), "role": guild.add_role("GM"), "friend": ann}
    answer = await ann.command(channel, "persona create", name="Ann", **options)
    assert (answer.text, answer.ephemeral) == ("Ann b'x' GM Annie", True)
    assert channel.messages == []
    assert await ann.autocomplete(channel, "persona create", "name", "Ma") == [("Mara", "1")]
    for wrong in ({}, {"name": "Too long"}, {"name": 1}, {"name": "Ann", "age": 3}):
        with pytest.raises(ClientRefusal):
            await ann.command(channel, "persona create", **wrong, **options)
    assert not sim.refusals


async def test_who_is_offered_a_command(bot, guild, channel, ann):
    boss = guild.add_member("boss", manage_guild=True)
    for person, place in ((ann, channel), (boss, boss.dm)):
        with pytest.raises(ClientRefusal):
            await person.command(place, "admin")
    assert (await ann.command(channel, "admin", force=True)).text == "True"
    await channel.deny_bot("manage_webhooks")
    assert (await boss.command(channel, "admin")).text == "False"


@pytest.mark.parametrize("in_dm", [False, True])
async def test_components_modals_and_menus(sim, bot, channel, ann, in_dm):
    message = (await ann.command(ann.dm if in_dm else channel, "controls")).message
    assert (await ann.click(message, "🔁")).message is message
    assert message.versions == ["first", "again"]
    with pytest.raises(ClientRefusal):
        await ann.click(message, "Again")
    assert (await ann.choose(message, "North")).text == "n"
    assert (await ann.menu(message, "Quote")).text == "> again"

    quiet = await ann.click(message, "Quiet")
    assert quiet.messages == []
    bot.go_on.set()
    assert (await quiet.followed_up()).content == "later"

    modal = (await ann.click(message, "Form")).modal
    assert modal.fields == {"Name": "Ann", "Picture": None, "Mood": None}
    with pytest.raises(ClientRefusal, match="required"):
        await ann.submit(modal, {"Mood": "Calm"})
    answer = await ann.submit(modal, {"Picture": ("a.png", b"123"), "Mood": "Calm"})
    assert answer.text == "Ann 3 ['c']"
    assert not sim.refusals


async def test_an_interaction_is_acknowledged_once_and_in_time(sim, bot, channel, ann):
    await ann.command(channel, "controls")
    first = next(iter(sim.interactions.values()))
    again = Route("POST", f"/interactions/{first.id}/{first.token}/callback")
    assert await refused(bot.http.request(again, json={"type": 5})) == (400, 40060)

    sim.interaction_deadline = 0.05
    with pytest.raises(TimeoutError, match=r"(?s)silent.*40060"):
        await ann.command(channel, "silent")
    late = await sim.until(lambda: getattr(bot, "unanswered", None))
    assert await refused(late.response.send_message("late")) == (404, 10062)
