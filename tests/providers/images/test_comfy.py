import asyncio
import json

import pytest

from bot.errors import ModelError, Refusal, SetupError
from bot.providers.images.service import open_images
from bot.providers.images.workflow import DEFAULT
from bot.settings import Settings
from tests.sim.images import png

FACES = [png(colour) for colour in ("red", "green", "blue", "white")]


def node(class_type, **inputs):
    return {"class_type": class_type, "inputs": inputs}


def sampler(**changed):
    options = {"seed": 1, "steps": 4, "cfg": 1, "sampler_name": "euler", "scheduler": "simple"}
    links = {"model": "model", "positive": "text", "negative": "text", "latent_image": "canvas"}
    links = {name: [key, 0] for name, key in links.items()}
    return node("KSampler", **options | links | {"denoise": 1.0} | changed)


@pytest.fixture
def own(start, tmp_path):
    """Starts with the default workflow, some of whose nodes are replaced."""

    async def own(**nodes):
        path = tmp_path / "own.json"
        path.write_text(json.dumps(json.loads(DEFAULT.read_text()) | nodes))
        return await start("comfyui", image_workflow=path)

    return own


async def test_the_default_takes_up_to_four_and_leaves_no_history(start):
    sim, images = await start("comfyui", image_size="1536x1024")
    assert images.max_references == 4
    for count in range(1, 5):
        await images.draw("Friends", FACES[:count])
        assert sim.requests[-1].references == FACES[:count]
    assert sim.requests[0].fields["canvas"]["inputs"]["width"] == 1536
    assert not sim.api.history


@pytest.mark.parametrize(
    "nodes",
    [
        {"load1": node("LoadImage", image="example.png")},
        {"sample": sampler()},
        {"sample": sampler(), "shown": node("SaveImage", images=["load1", 0], filename_prefix="a")},
        {"sample": sampler(negative=["refer4", 0])},
        {"sample": sampler(latent_image=["encode1", 0])},
        {
            "sample": sampler(),
            "size": node("GetImageSize", image=["load1", 0]),
            "canvas": node(
                "EmptyFlux2LatentImage", width=["size", 0], height=["size", 1], batch_size=1
            ),
        },
    ],
    ids=["unmarked", "unlinked", "only shown", "only negative", "noised away", "only measured"],
)
async def test_a_workflow_that_would_ignore_the_reference_takes_none(own, nodes):
    sim, images = await own(**nodes)
    assert images.max_references == 0
    with pytest.raises(Refusal, match="cannot take a reference"):
        await images.draw("Mara", FACES[:1])
    assert not sim.requests


async def test_an_own_workflow_is_bypassed_where_references_are_unused(own):
    sim, images = await own(
        both=node("ImageBatch", image1=["load1", 0], image2=["load2", 0]),
        encode1=node("VAEEncode", pixels=["both", 0], vae=["vae", 0]),
        text=node("CLIPTextEncode", clip=["clip", 0], text="ink wash, %prompt%"),
        sample=sampler(latent_image=["encode1", 0], denoise=0.6),
    )
    assert images.max_references == 2
    await images.draw("Mara", FACES[:1])
    assert (sim.requests[0].prompt, sim.requests[0].references) == ("ink wash, Mara", FACES[:1])
    with pytest.raises(ModelError, match="not set up to draw from text alone"):
        await images.invent("Mara")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "cannot be read"),
        ("{", "API format"),
        ('{"nodes": [], "links": []}', r"Export \(API\)"),
        (json.dumps({"1": node("SaveImage", images=["2", 0])}), "a node 2"),
        (json.dumps({"1": node("SaveImage", images=["1", 0])}), "a loop"),
        (DEFAULT.read_text().replace("%prompt%", "a cat"), "no %prompt%"),
    ],
    ids=["absent", "broken", "editor's format", "dangling", "loop", "no prompt"],
)
async def test_a_bad_workflow_is_named_at_the_start(start, tmp_path, text, said):
    if text:
        (tmp_path / "own.json").write_text(text)
    with pytest.raises(SetupError, match=said):
        await start("comfyui", image_workflow=tmp_path / "own.json")


@pytest.mark.parametrize(
    ("vae", "remedy"),
    [
        (node("VAELoader", vae_name="absent"), "VAELoader vae_name: value_not_in_list"),
        (node("OtherLoader"), "no node OtherLoader"),
    ],
)
async def test_what_comfyui_lacks_is_named(own, vae, remedy):
    _, images = await own(vae=vae)
    with pytest.raises(ModelError, match="not set up") as caught:
        await images.invent("Mara")
    assert remedy in caught.value.remedy


async def test_abandoned_jobs_are_cancelled_and_others_are_left_alone(start):
    sim, images = await start("comfyui")
    sim.hold.clear()
    running = asyncio.create_task(images.invent("first"))
    await sim.until(lambda: sim.requests)
    async with open_images(Settings(**sim.settings)) as neighbour:
        said = []
        queued = asyncio.create_task(neighbour.invent("second", said.append))
        await sim.until(lambda: said)
        queued.cancel()
        await asyncio.wait([queued])
    assert said == ["Waiting behind 1 other"]
    assert (len(sim.api.jobs), sim.api.interrupted) == (1, [])

    running.cancel()
    await asyncio.wait([running])
    assert (sim.api.jobs, sim.api.history, len(sim.api.interrupted)) == ({}, {}, 1)
    assert len(sim.requests) == 1


async def test_a_job_cancelled_at_the_server_ends_the_wait(start):
    sim, images = await start("comfyui")
    sim.hold.clear()
    drawing = asyncio.create_task(images.invent("Mara"))
    await sim.until(lambda: sim.requests)
    sim.api.jobs[sim.api.running][1].cancel()
    with pytest.raises(ModelError, match="dropped this picture"):
        await drawing
