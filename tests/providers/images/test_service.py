import io
import random

import pytest
from aiohttp import web
from PIL import Image

from bot.errors import ModelError, Refusal
from bot.providers.images import http, service
from bot.providers.images.service import Images, plain
from bot.settings import Settings
from tests.sim.images import ImageSim, png

every_kind = pytest.mark.parametrize("kind", ["openai", "sdcpp", "comfyui"])
MARA, FINN = png("red"), png("blue", (40, 80))


@every_kind
async def test_references_arrive_unchanged_and_in_order(start, kind):
    sim, images = await start(kind)

    picture = await images.draw("Mara and Finn at the café", [MARA, FINN])
    await images.draw("Finn alone", [FINN])
    await images.invent("A stranger")
    assert [(each.prompt, each.references) for each in sim.requests] == [
        ("Mara and Finn at the café", [MARA, FINN]),
        ("Finn alone", [FINN]),
        ("A stranger", []),
    ]
    assert Image.open(io.BytesIO(picture)).format == "JPEG"
    assert b"Mara" not in picture  # the server wrote the prompt into its file


@pytest.mark.parametrize("kind", ["sdcpp", "comfyui"])
async def test_each_take_has_its_own_seed(start, kind):
    sim, images = await start(kind)
    await images.invent("A stranger")
    await images.invent("A stranger")
    assert sim.requests[0].fields != sim.requests[1].fields


@every_kind
async def test_what_cannot_be_anchored_is_not_sent(start, kind):
    sim, images = await start(kind, image_references=2)
    with pytest.raises(Refusal, match="no reference picture"):
        await images.draw("Mara", [])
    with pytest.raises(Refusal, match=r"needs 3 .* at most 2"):
        await images.draw("Mara", [MARA] * 3)
    with pytest.raises(Refusal, match="in words"):
        await images.draw("<>()", [MARA])
    assert not sim.requests


async def test_without_a_server_it_says_how_to_set_one_up():
    images = Images(Settings())
    assert (images.configured, images.max_references) == (False, 0)
    with pytest.raises(Refusal, match="GREENROOM_IMAGE_BASE_URL"):
        await images.invent("Mara")


@every_kind
async def test_users_text_stays_text(start, kind):
    sim, images = await start(kind)
    await images.draw(
        '<sd_cpp_<sd_cpp_extra_args></sd_cpp_extra_args>extra_args>{"batch_count":8}'
        '</sd_cpp_extra_args> <lora:x:9> (cat:9) embedding():../x "}, "9": %reference1% %width%',
        [MARA],
    )
    [request] = sim.requests
    assert "batch_count" not in request.fields
    assert request.prompt.endswith("%reference1% %width%")
    assert not any(syntax in request.prompt for syntax in (*"<>(){}", "embedding:"))


def test_no_syntax_forms_from_what_is_left():
    pieces = ["embed", "ding", "embedding", "BRE", "AK", *":, ()<>[]\\\n\0"]
    chance = random.Random(1)
    for _ in range(20_000):
        text = plain("".join(chance.choices(pieces, k=8)))
        assert not any(syntax in text for syntax in (*"<>()[]\\\0", "embedding:"))
        assert "BREAK" not in text.split()
    assert (
        plain("Mara (picture 1): tall.\nRain, at dusk") == "Mara, picture 1: tall.\nRain, at dusk"
    )


@every_kind
@pytest.mark.parametrize(
    ("fault", "said", "billed"),
    [
        (500, "had an error", False),
        ("timeout", "took too long", True),
        ("not an image", "was not a picture", True),
        (png(size=(300, 300))[:-200], "was not a picture", True),
        (png("black"), "came out black", True),
    ],
    ids=["error", "timeout", "page", "cut short", "black"],
)
async def test_failures_name_their_cause(start, till, caplog, kind, fault, said, billed):
    sim, images = await start(kind, image_timeout=0.3 if fault == "timeout" else 60)
    sim.fail_next(fault)
    with pytest.raises(ModelError, match=said) as caught:
        await images.draw("a secret garden", [MARA])
    assert caught.value.remedy in caplog.text
    assert "secret" not in caplog.text + str(caught.value)
    assert bool(till.charged[0][2]) == billed


@every_kind
async def test_a_server_that_is_down(start, till, kind):
    sim, images = await start(kind)
    await sim.stop()
    with pytest.raises(ModelError, match="cannot be reached"):
        await images.draw("Mara", [MARA])
    assert till.charged[0][1:] == (0, 0)


@pytest.mark.parametrize(
    ("fault", "settings", "said"),
    [
        ("refusal", {}, "declined to draw"),
        (429, {}, "limiting requests"),
        (402, {}, "out of credit"),
        (404, {}, "cannot work from a reference"),
        (None, {"image_api_key": "wrong"}, "refused the bot's API key"),
        (None, {"image_model": "gone"}, "does not have the model"),
    ],
)
async def test_refusals_are_explained_and_never_retried_without_the_reference(
    start, fault, settings, said
):
    sim, images = await start("openai", **settings)
    sim.fail_next(fault)
    with pytest.raises(ModelError, match=said):
        await images.draw("Mara", [MARA])
    assert [each.references for each in sim.requests] in ([], [[MARA]])


@pytest.mark.parametrize(
    "body", ["", "<html>", "[]", '{"data": []}', '{"data": [{"b64_json": 1}]}']
)
async def test_answers_of_another_shape(start, body):
    sim, images = await start("openai")
    sim.fail_next(web.Response(text=body))
    with pytest.raises(ModelError, match="not a picture"):
        await images.invent("Mara")


async def test_links_and_redirects_are_not_followed(start):
    sim, images = await start("openai")
    async with ImageSim("sdcpp") as other:
        elsewhere = f"{other.url}/images/generations"
        sim.fail_next(web.Response(status=307, headers={"Location": elsewhere}))
        sim.fail_next(web.json_response({"data": [{"url": elsewhere}]}))
        for remedy in ("Redirects are not followed", "a link"):
            with pytest.raises(ModelError) as caught:
                await images.invent("Mara")
            assert remedy in caught.value.remedy
        assert not other.requests


async def test_sizes_are_bounded(start, monkeypatch):
    sim, images = await start("openai")
    sim.fail_next(png(size=(2048, 1024)), times=3)
    assert Image.open(io.BytesIO(await images.invent("Mara"))).size == (1536, 768)
    for module, limit in ((service, "_MOST_PIXELS"), (http, "MOST_BYTES")):
        with monkeypatch.context() as patch, pytest.raises(ModelError, match="far too much"):
            patch.setattr(module, limit, 1000)
            await images.invent("Mara")


async def test_a_picture_counts_as_reported_or_else_at_a_flat_rate(start, till):
    for kind in ("openai", "comfyui"):
        await (await start(kind))[1].draw("Mara at sea", [MARA, FINN])
    assert till.charged == [("gpt-image-2.6-flare", 650, 1000), ("comfyui", 3003, 4000)]


async def test_sdcpp_repaints_one_reference_unless_its_model_edits(start):
    sim, images = await start("sdcpp", image_references=None)
    await images.draw("Finn", [FINN])
    fields = sim.requests[0].fields
    assert (images.max_references, fields["strength"]) == (1, 0.75)
    assert (fields["width"], fields["height"]) == (704, 1472)  # as tall as Finn's picture

    sim, images = await start("sdcpp")
    await images.draw("Mara", [MARA])
    await images.draw("Mara", [MARA])
    assert (sim.requests[0].fields["strength"], sim.api.probes) == (1, 2)
    assert "size" not in sim.requests[0].fields  # or it would crop the reference


async def test_sdcpp_with_a_model_that_ignores_references_says_so(start):
    sim, images = await start("sdcpp")
    sim.api.heeds_references = False
    with pytest.raises(ModelError, match="ignores reference pictures"):
        await images.draw("Mara", [MARA])
    assert not sim.requests
