import base64
import io
import json
import zipfile

import pytest

from bot.domain.cards import Card
from bot.domain.realms import Actor, server_realm
from bot.domain.setups import Persona
from bot.prompt.opening import opening
from tests.cogs.cards import card, picture, runner
from tests.faults.playing import greeting, played, report, sample


async def test_a_comment_is_for_the_model_wherever_the_player_looks(server):
    _, thread = await played(server, sample("greeting-comment.json"))
    assert greeting(thread) == '*She pours you tea.* "Stay as long as you like."'
    assert "<!-- Tamsin sank the mail boat herself and will deny it. -->" in server.prompt

    seen = [await report(server, thread), thread.transcript()]
    seen += [
        await server.alice.autocomplete(server.channel, "play", "greeting", "", character="Tamsin")
    ]
    await server.do(thread, "ooc", text="What is she hiding?")
    seen.append(server.model.requests[-1].text)
    for format in ("html", "markdown", "jsonl", "json"):
        file = (await server.do(thread, "story export", format=format)).message.attachments[0]
        seen.append(file.data)
    assert all("pours" in str(each) and "sank" not in str(each) for each in seen)

    await runner(server, server.alice)("story import", file=(file.filename, file.data))
    await server.settled(server.channel.threads[-1])
    assert "sank the mail boat" in await server.heard(server.channel.threads[-1])


async def test_html_becomes_readable_text(server):
    answer, thread = await played(server, sample("greeting-html.json"))
    shown = greeting(thread)
    assert "**The Copper Kettle**" in shown and "& supper is at six." in shown
    assert not any(mark in shown for mark in ("<", "color", "&nbsp;", "![", "example.org"))
    assert "Best played slowly." in answer and "color" not in answer


async def test_a_name_makes_no_spoiler(server):
    _, thread = await played(server, sample("name-with-bars.json"))
    assert greeting(thread).count(r"Wren \|\| Harbour Pilot") == 2 and "||" not in greeting(thread)


async def test_variables_set_in_a_greeting_reach_the_card(server):
    answer, thread = await played(server, sample("variables.json"))
    assert greeting(thread) == '"Mind the green paint, it is still wet."'
    assert "boat is painted green." in server.prompt and "{{" not in server.prompt + answer


async def test_a_condition_shows_one_branch(server):
    _, thread = await played(server, sample("conditions.json"))
    assert greeting(thread) == '"The bridge is open."' and "shut" not in server.prompt


async def test_fields_and_comments_appear_in_a_greeting(server):
    await runner(server, server.alice)("persona create", name="Alice", description="A smith.")
    _, thread = await played(server, sample("greeting-fields.json"))
    assert greeting(thread) == (
        "*A storm has closed the harbour.* The ledger says of you: A smith. "
        "Try asking about the storm."
    )
    assert "says of you: A smith." in server.prompt and "Try asking" not in server.prompt


async def test_variables_rewind_and_travel_in_a_story_file(server):
    counting = card(
        description="Replies: {{incvar::n}}. Hero: {{.hero}}.", first_mes="{{.hero = {{user}}}}Hi."
    )
    _, thread = await played(server, counting)
    assert "Replies: 2. Hero: Alice." in server.prompt
    assert "Replies: 3." in await server.heard(thread)
    await server.do(thread, "retry")
    assert "Replies: 3." in server.prompt
    await server.do(thread, "undo")
    assert "Replies: 3." in await server.heard(thread)

    file = (await server.do(thread, "story export", format="json")).message.attachments[0]
    await runner(server, server.alice)("story import", file=(file.filename, file.data))
    await server.settled(server.channel.threads[-1])
    assert "Replies: 4. Hero: Alice." in await server.heard(server.channel.threads[-1])


async def test_unknown_macros_are_named_at_install_and_never_shown(server):
    file = card(first_mes="Rain{{weather::wet}}, {{Pell}}.", description="{{if 0}}{{mood}}{{/if}}")
    answer, thread = await played(server, file)
    assert greeting(thread) == "Rain, Pell."
    assert all(f"{{{{{name}}}}}" in answer for name in ("weather", "mood"))


async def test_the_model_writes_the_scene_that_a_script_would_have_drawn(server):
    server.model.say("The lamps are lit.")
    answer, thread = await played(server, card(first_mes="<StartScreen/><!-- Begin at dusk. -->"))
    assert "placeholder" in answer and greeting(thread) == "The lamps are lit."
    first = server.model.replies[0].text
    assert "Write the first scene" in first and "Begin at dusk." in first and "Screen" not in first


def scripted(find):
    script = {"findRegex": find, "replaceString": "<div>A long menu.</div>" * 20}
    return {"extensions": {"regex_scripts": [script]}}


@pytest.mark.parametrize(
    ("written", "unread", "shown"),
    [
        ("【开局】", {}, ""),
        ("<CREATE>\n{}\n</CREATE>", {}, ""),
        ("[INIT_PANEL]", {}, ""),
        ("<%- await getwi('start') %>", {}, ""),
        ("<script>start()</script>", {}, ""),
        ("```html\n<body><script>start()</script></body>\n```", {}, ""),
        ("main menu", scripted("/main menu/g"), ""),
        ("Good evening.", scripted("/main menu/g"), "Good evening."),
        ("[She sighs.]", {}, "[She sighs.]"),
        ("...", {}, "..."),
        ("Come in.\n<StatusPlaceHolderImpl/>", {}, "Come in."),
        ("{{.hp}} left", {"extensions": {"risuai": {"defaultVariables": "hp=7"}}}, "7 left"),
    ],
)
def test_what_counts_as_a_placeholder(written, unread, shown):
    made = Card(name="Pell", greetings=(written,), unread=unread)
    assert opening(made, 0, Persona(name="Alice")).text == shown


def pictures(thread):
    return [each for m in thread.messages if m.webhook_id for each in m.attachments]


async def test_a_picture_written_into_a_greeting_is_shown_once(server):
    uri = f"data:image/jpeg;base64,{base64.b64encode(picture()[1]).decode()}"
    file = card(first_mes=f'![a map]({uri}) Look.<img src="https://example.org/a.png">')
    _, thread = await played(server, file)
    await server.do(thread, "undo")
    await server.restart()
    assert "base64" not in await server.heard(thread)
    assert greeting(thread) == "Look." and len(pictures(thread)) == 1


async def test_a_picture_packed_with_a_card_is_shown_and_survives_an_export(server):
    assets = [
        {"type": "x-risu-asset", "name": name, "uri": f"embeded://{name}.jpg", "ext": "jpg"}
        for name in ("Map", "Key")
    ]
    scene = "{{img::map}}{{if 0}}{{img::Key}}{{/if}}Look."
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("card.json", card(first_mes=scene, assets=assets)[1])
        archive.writestr("Map.jpg", picture("red")[1])
        archive.writestr("Key.jpg", picture("blue")[1])
    answer, thread = await played(server, ("pell.charx", out.getvalue()), name="Pell")
    assert greeting(thread) == "Look." and len(pictures(thread)) == 1 and "left out" not in answer

    exported = await runner(server)("character export", name="Pell", format="charx")
    with zipfile.ZipFile(io.BytesIO(exported.message.attachments[0].data)) as archive:
        names = [each["name"] for each in json.loads(archive.read("card.json"))["data"]["assets"]]
    assert {"map", "key"} <= set(names)


async def test_an_imported_chat_is_shown_without_its_markup(server):
    lines = [{"user_name": "Alice", "character_name": "Maud"}]
    lines.append({"name": "Maud", "mes": "<p>Sit.</p><!-- She is afraid. -->"})
    file = ("chat.jsonl", "\n".join(map(json.dumps, lines)).encode())
    await runner(server, server.alice)("story import", file=file)
    await server.settled(thread := server.channel.threads[-1])
    assert greeting(thread) == "Sit." and "She is afraid." in await server.heard(thread)


async def test_a_replys_comment_stays_with_the_model_until_it_is_edited(server):
    thread = await server.play()
    reply = await server.exchange(thread, "Well?", sample("reply-html.txt")[1].decode())
    assert "lying" not in "".join(reply.versions)
    assert "<!-- she is lying -->" in await server.heard(thread)
    assert "lying" not in await report(server, thread)
    await server.engine.stories.edits.edit_reply(
        Actor(server_realm(server.guild.id), server.alice.id, "Alice"), thread.id, reply.id, "Yes."
    )
    assert "lying" not in await server.heard(thread)


async def test_a_flat_card_in_another_spelling_keeps_its_greeting(server):
    flat = {"name": "Pell", "scenario": "Dusk.", "firstMessage": "Evening.", "systemPrompt": "Hum."}
    _, thread = await played(server, ("pell.json", json.dumps(flat).encode()), name="Pell")
    assert greeting(thread) == "Evening." and server.prompt.startswith("Hum.")


async def test_a_card_met_without_its_greeting_has_its_starting_variables(server):
    run = runner(server)
    await run("character install", file=card(first_mes="{{.hp = 7}}Hi", description="HP {{.hp}}."))
    await run("world create", name="Fen", setting="A marsh.")
    assert "HP 7." in await server.heard(await server.play("Pell", world="Fen"))
    await server.do(thread := await server.play(), "cast add", character="Pell")
    await server.do(thread, "cast speak", character="Pell")
    assert "HP 7." in server.prompt


async def test_a_replys_comment_answers_to_the_filters_too(server):
    await runner(server)("admin settings", block_terms="zebra")
    last = await server.exchange(await server.play(), "Well?", "She nods.<!-- A zebra. -->")
    assert "withheld" in last.text
