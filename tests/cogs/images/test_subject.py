"""Who and what a picture is drawn from, and which scenes are refused."""

import io
import zipfile

import pytest

from benchmarks.restrictions import labelled, scene_is_right
from tests.cogs.images.support import ask, draw, install
from tests.cogs.server import refused


def test_innocent_scenes_are_drawn_and_the_others_are_held_to_their_limits():
    scenes = [(label, each) for label, some in labelled("scenes").items() for each in some]
    assert len(scenes) > 90 and [each for each in scenes if not scene_is_right(*each)] == []


async def test_a_refusal_names_its_words(server, images):
    thread = await server.play()
    reply = "*She brushes the snow off your clothes and waves the kids toward the fire.*"
    await server.exchange(thread, "Hello.", reply)
    await draw(server, thread, prompt="She strips off her wet gloves")
    answer = await ask(server, thread, prompt="Maud, topless")
    refused(answer, "“topless” in your prompt", "“kids” in the latest turns", "No setting allows")
    assert len(images.requests) == 1


@pytest.mark.parametrize(
    ("post", "reply", "action"),
    [
        (
            "I swing the lamp (rolls 1d20+3 = 17) at https://a.example/x :fire: <:cat:12> 🔥",
            "*She ducks.* ||She is the SPY.|| You know what? 'Mind the STEP.' <!-- SECRET -->",
            "Alice: I swing the lamp at\nMaud: She ducks.",
        ),
        ("Where is the ferry?", "Sie zeigt hinaus. „Dort.“", "Maud: Sie zeigt hinaus."),
    ],
)
async def test_only_what_can_be_seen_is_sent(server, images, post, reply, action):
    thread = await server.play()
    await server.exchange(thread, "Hello.", '"Evening."')
    await server.exchange(thread, post, reply)
    server.model.say('"A good throw."')
    await server.do(thread, "roll", dice="2d6")
    message = await draw(server, thread, prompt="the quay :anchor: ||a ghost|| www.a.example")
    prompt = images.requests[0].prompt
    assert "Above all, show: the quay\n" in prompt and prompt.endswith(f"last:\n{action}")
    assert message.attachments[0].description.endswith(": the quay")


async def test_a_persona_is_drawn_unless_nobody_is_wanted(server, images):
    alice, looks = server.alice, "Short, with a RED BEARD."
    await install(server, appearance="Grey hair.", art_style="Woodcut")
    form = (await alice.command(server.channel, "persona create", name="Wren")).modal
    await alice.submit(form, {"Background": "A SPY.", "Appearance": looks})
    form = (await alice.command(server.channel, "persona edit")).modal
    assert form.fields["Appearance"] == looks
    refused(await alice.command(server.channel, "persona edit", appearance="x" * 301), "is 300")
    answer = await alice.command(server.channel, "persona edit", appearance="[sexual] [underage]")
    refused(answer, "refused over its appearance")

    thread = await server.play("Mira")
    await server.exchange(thread, "*I wave.*", "*She waves back.*")
    assert "BEARD" not in server.prompt
    await draw(server, thread, prompt="Mira and me")
    prompt = images.requests[0].prompt
    assert f"Wren is there: {looks}" in prompt and "“me” are Wren" in prompt and "SPY" not in prompt

    message = await draw(server, thread, prompt="the empty harbour, no people")
    request = images.requests[1]
    assert not request.references and "Woodcut" in request.prompt
    assert not any(word in request.prompt for word in ("Mira", "Wren", "wave", "Everyone"))
    assert message.attachments[0].description.startswith("A picture of the scene")

    await draw(server, thread, prompt="Mira on the quay, no people around")
    assert images.requests[2].references and "Wren" not in images.requests[2].prompt

    (file,) = (await server.engine.privacy.data_export.export(alice.id)).files
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        kept = [name for name in archive.namelist() if looks.encode() in archive.read(name)]
    assert any("personas" in name for name in kept)
