"""The panel of /story settings."""

from typing import get_args

from bot.domain.setting_labels import SETTINGS
from bot.domain.story_settings import StorySettings


def test_every_value_has_a_label():
    for setting in SETTINGS:
        if values := get_args(StorySettings.model_fields[setting.name].annotation):
            assert set(setting.choices) == set(values)


async def test_the_owner_chooses_on_the_panel_and_a_guest_only_reads_it(server):
    alice, thread = server.alice, await server.play()
    await server.seat(thread, server.bob)
    await server.exchange(thread, "Hello.")
    panel = (await server.do(thread, "story settings")).message
    assert "**Style:** As the card has it" in panel.text and "aloud" not in panel.text

    await (await alice.choose(panel, "Style: Novel")).followed_up()
    assert "**Style:** Novel" in panel.text
    reply = await server.exchange(thread, "Well?", '*She nods.* "Sit."')
    assert reply.content == 'She nods. "Sit."' and "no asterisks" in server.prompt

    await (await alice.click(panel, "Story")).followed_up()
    form = (await alice.choose(panel, "Another language…")).modal
    await (await alice.submit(form, {"Language": "Welsh"})).followed_up()
    await (await alice.click(panel, "Model")).followed_up()
    await (await alice.choose(panel, "Preset: Banter")).followed_up()
    await (await alice.click(panel, "Playing together")).followed_up()
    await (await alice.choose(panel, "Longest wait for all players: 1 hour")).followed_up()
    answer = await alice.choose(panel, "Who may join: Nobody")
    await server.discord.until(lambda: "Others play here" in answer.text)
    chosen = {"style": "novel", "language": "Welsh", "preset": "Banter", "wait_seconds": 3600}
    assert (await server.timeline(thread)).settings == StorySettings(**chosen)

    theirs = (await server.do(thread, "story settings", by=server.bob)).message
    assert "**Language:** Welsh" in theirs.text and not (theirs.selects or theirs.buttons)
    assert not server.discord.refusals


async def test_a_time_zone_lasts_and_is_kept_from_other_players(server):
    alice, bob, thread = server.alice, server.bob, await server.play()
    offered = await alice.autocomplete(thread, "story settings", "timezone", "reyk")
    assert offered == [("Atlantic/Reykjavik", "Atlantic/Reykjavik")]
    panel = (await server.do(thread, "story settings", timezone="lisbon")).message
    assert "**Your time zone:** Europe/Lisbon" in panel.text and panel.ephemeral
    form = (await alice.choose(panel, "Another time zone…")).modal
    await (await alice.submit(form, {"Time zone": "oslo"})).followed_up()
    assert (await server.timeline(await server.play())).settings.timezone == "Europe/Oslo"

    await server.seat(thread, bob)
    await server.exchange(thread, "Hello.", by=bob)
    assert "Oslo" not in (await server.do(thread, "story settings", by=bob)).text
    exported = (await server.do(thread, "story export", format="json")).message
    assert b"Oslo" not in exported.attachments[0].data
    await server.do(thread, "story leave")
    timeline = await server.timeline(thread)
    assert (timeline.owner_id, timeline.settings.timezone) == (bob.id, "")
