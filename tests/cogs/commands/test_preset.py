import json

import pytest

from bot.domain.message_splitting import message_length
from tests.cogs.memory import next_story
from tests.cogs.server import refused, said
from tests.presets import CARD, HISTORY, preset, prompt, saying


async def admin(server, command, **options):
    return await server.admin.command(server.channel, f"preset {command}", **options)


async def in_use(server, file):
    answer = await admin(server, "install", file=file)
    await admin(server, "use", name=file[0].removesuffix(".json"))
    return answer


async def install_card(server, **ours):
    data = {
        "name": "Pell",
        "description": "Pell.",
        "first_mes": "Well?",
        "extensions": {"greenroom": ours},
    }
    file = ("pell.json", json.dumps({"spec": "chara_card_v2", "data": data}).encode())
    return await server.admin.command(server.channel, "character install", file=file)


async def test_an_installed_preset_shapes_the_request_and_says_what_is_ignored(server):
    fields = {
        "temperature": 0.7,
        "min_p": 0.05,
        "top_k": 0,
        "top_a": 0.2,
        "openai_max_tokens": 2000,
    }
    file = saying("BE TERSE {{mystery}}", **fields, proxy_password="hush", assistant_prefill="Sure")
    told = (await in_use(server, file)).text.replace("\\", "")
    assert all(
        each in told
        for each in ("Installed **Terse**", "top_a", "{{mystery}}", "prefill", "password")
    )
    assert "BE TERSE" in await next_story(server) and "in an ongoing roleplay" not in server.prompt
    sent = server.model.replies[-1].body
    assert (sent["temperature"], sent["min_p"], sent["max_tokens"]) == (0.7, 0.05, 2000)
    assert "top_k" not in sent
    assert "**Terse** (in use)" in (await admin(server, "list")).text
    assert b"hush" not in (await admin(server, "export", name="terse")).message.attachments[0].data


@pytest.mark.parametrize("configured", [{"preset": "banter"}])
async def test_the_narrowest_choice_wins(server):
    for name in ("Servers", "Cards", "Storys"):
        await admin(server, "install", file=saying(f"{name.upper()} WORDS", name, temperature=0.5))
    await install_card(server, preset="cards", sampling={"temperature": 0.9})
    plain, thread = await server.play(), await server.play("Pell")
    assert "fast roleplay" in await server.heard(plain)
    await admin(server, "use", name="Servers")
    assert "SERVERS WORDS" in await server.heard(plain)
    assert "CARDS WORDS" in await server.heard(thread)
    assert server.model.replies[-1].body["temperature"] == 0.9
    await server.do(thread, "story settings", preset="storys")
    assert "STORYS WORDS" in await server.heard(thread)
    assert server.model.replies[-1].body["temperature"] == 0.5
    assert "Preset: Storys" in (await server.do(thread, "story prompt")).text

    await server.do(thread, "story settings", preset="auto")
    assert "CARDS WORDS" in await server.heard(thread)
    await admin(server, "use", name="Standard")
    assert "in an ongoing roleplay" in await server.heard(plain)


async def test_a_players_settings_follow_them_and_nobody_else(server):
    chosen = {"preset": "Storyteller", "language": "Welsh", "reasoning": "low", "joining": "open"}
    await server.do(await server.play(), "story settings", **chosen)
    thread = await server.play()
    assert "co-writing" in await server.heard(thread) and "Write in Welsh" in server.prompt
    assert server.model.replies[-1].body["reasoning_effort"] == "low"
    assert (await server.timeline(thread)).settings.joining == "invited"
    assert "Welsh" not in await next_story(server, by=server.bob)
    refused(await server.do(thread, "story settings", preset="Storyteler"), "Did you mean")


@pytest.mark.parametrize("configured", [{"allowed_models": ["large"]}])
@pytest.mark.parametrize(("named", "used"), [("large", "large"), ("dear", "sim-model")])
async def test_a_preset_names_only_an_allowed_model(server, named, used):
    server.model.models += ["large", "dear"]
    answer = await in_use(
        server, saying("Hm.", chat_completion_source="custom", custom_model=named)
    )
    await next_story(server)
    assert server.model.replies[-1].model == used
    assert ("ALLOWED" in answer.text) == (named == "dear")


async def test_a_reply_is_as_long_as_its_preset_says(server):
    server.model.context_size = 200_000
    await in_use(server, saying("Go on at length.", openai_max_tokens=12_000))
    thread, long = await server.play(), " ".join(f"Wave {number} breaks." for number in range(1500))
    await server.exchange(thread, "Tell me all.", long)
    assert server.model.replies[-1].body["max_tokens"] == 12_000
    assert " ".join(said(thread)).split() == long.split() and message_length(long) > 16_000


@pytest.mark.parametrize("configured", [{"user_daily_tokens": 5000}])
async def test_no_preset_lifts_a_ceiling(server):
    await in_use(server, saying("Go on.", openai_max_tokens=4000))
    thread = await server.play()
    await server.alice.say(thread, "Hello.")
    await server.discord.until(lambda: "daily limit" in thread.messages[-1].content)
    assert not server.model.replies


async def test_a_sampler_that_the_server_refuses_is_named_and_changes_nothing(server):
    server.model.refuses_temperature = True
    await in_use(server, saying("OLD WORDS"))
    asked = await admin(server, "install", file=saying("NEW WORDS", temperature=1.3, top_p=0.9))
    refused(asked, "temperature: 1.3", "nothing has been changed")
    assert "top_p" not in asked.text and "OLD WORDS" in await next_story(server)
    await server.admin.click(asked.message, "Install anyway")
    await server.discord.until(lambda: "Replaced" in asked.message.text)
    assert "NEW WORDS" in await next_story(server)
    assert server.model.replies[-1].body["top_p"] == 0.9


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\r\n", "no preset"),
        (b'{"formatingOrder": []}', "RisuAI"),
        (b'{"prompts": [', "cut off"),
    ],
)
async def test_a_file_that_is_no_preset_changes_nothing(server, data, cause):
    await in_use(server, saying("OLD WORDS"))
    refused(await admin(server, "install", file=("Terse.json", data)), cause)
    assert "OLD WORDS" in await next_story(server)


async def test_editing(server):
    await in_use(server, preset(prompt("MAIN", "main"), prompt("EXTRA", on=False), *CARD, HISTORY))
    choices = await server.admin.autocomplete(
        server.channel, "preset edit", "prompt", "ext", name="Terse"
    )
    assert choices[0] == ("2. EXTRA (off)",) * 2
    await admin(server, "edit", name="Terse", prompt=choices[0][1], enabled=True)
    refused(await admin(server, "edit", name="Terse", prompt="history", enabled=False), "history")

    async def submit(values, **options):
        return await server.admin.submit(
            (await admin(server, "edit", name="Terse", **options)).modal, values
        )

    refused(await submit({"Samplers": "mirostat: 2"}), "mirostat", "not a sampler")
    refused(await submit({"Samplers": "min_p: 7"}), "from 0 to 1")
    await submit(
        {"Main prompt": "CHANGED", "Samplers": "Top K = 20\nmin-p 0,1", "Longest reply": "1,000"}
    )
    await submit({"Name": "Late", "Text": "LATE", "Depth": "0"}, prompt="new")
    sent = await next_story(server, post="POST")
    assert sent.index("CHANGED") < sent.index("EXTRA") < sent.index("POST") < sent.index("LATE")
    body = server.model.replies[-1].body
    assert (body["top_k"], body["min_p"], body["max_tokens"]) == (20, 0.1, 1000)

    stale = await admin(server, "edit", name="Terse")
    await admin(server, "edit", name="Terse", prompt="2", enabled=False)
    refused(await server.admin.submit(stale.modal, {"Reasoning": "low"}), "has changed")


async def test_a_shipped_preset_is_edited_as_a_copy_and_comes_back(server):
    refused(await admin(server, "remove", name="Banter"), "comes with the bot")
    await admin(server, "use", name="Banter")
    await admin(server, "edit", name="Banter", prompt="Style", enabled=False)
    assert "Lead with" not in await next_story(server)
    asked = await admin(server, "remove", name="Banter")
    await server.admin.click(asked.message, "Remove")
    await server.discord.until(lambda: "Removed" in asked.message.text)
    assert "Lead with" in await next_story(server)


async def test_a_card_that_names_a_missing_preset_is_told_and_plays(server):
    assert "not installed here" in (await install_card(server, preset="Gone")).text
    assert "in an ongoing roleplay" in await next_story(server, "Pell")


async def test_the_preset_in_force_is_edited_and_keeps_greenrooms_wording(server):
    for options, values in (
        ({}, {"Samplers": "temp: 0.3"}),
        ({"prompt": "new"}, {"Name": "A", "Text": "NO PURPLE"}),
    ):
        await server.admin.submit(
            (await admin(server, "edit", name="Standard", **options)).modal, values
        )
    sent = await next_story(server)
    assert all(each in sent for each in ("You are Maud", "NO PURPLE", "own voice"))
    assert sent.count("[square brackets]") == 1
    assert server.model.replies[-1].body["temperature"] == 0.3


async def test_a_name_is_found_with_spaces_or_underscores(server):
    await admin(server, "install", file=saying("WORDS", "My_Own"))
    await server.do(thread := await server.play(), "story settings", preset="my own")
    assert "WORDS" in await server.heard(thread)
    assert (
        "preset My" in (await server.alice.command(server.channel, "play", character="Maud")).text
    )


async def test_an_author_chooses_one_in_the_builder(server):
    panel = await server.admin.command(
        server.channel, "character create", name="Pell", description="Pell."
    )
    form = await server.admin.click(panel.message, "Instructions")
    answer = await server.admin.submit(form.modal, {"Preset": "Bantr"})
    assert "Did you mean" in (await answer.followed_up()).text
    form = await server.admin.click(panel.message, "Instructions")
    await server.admin.submit(form.modal, {"Preset": "banter"})
    await server.discord.until(lambda: "Banter" in panel.message.text)
