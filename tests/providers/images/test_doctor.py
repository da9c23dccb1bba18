import pytest

from bot.cli.doctor import doctor
from bot.cli.doctor_checks import check_images
from bot.errors import SetupError
from bot.providers.images.workflow import DEFAULT
from bot.settings import Settings
from tests.cli.operators import open_operator
from tests.sim.images import ImageSim


@pytest.mark.parametrize("kind", ["openai", "sdcpp", "comfyui"])
async def test_a_sound_server_passes_without_a_picture_being_drawn(kind):
    async with ImageSim(kind) as sim:
        found, notes = await check_images(Settings(**sim.settings))
    assert "at most" in found
    assert not notes and not sim.requests


@pytest.mark.parametrize(
    ("kind", "settings", "said"),
    [
        ("openai", {"image_api_key": "wrong"}, "GREENROOM_IMAGE_API_KEY"),
        ("openai", {"image_model": "gone"}, "does not list gone"),
        ("sdcpp", {"image_backend": "openai"}, "GREENROOM_IMAGE_BACKEND=sdcpp"),
        ("comfyui", {"image_backend": "openai"}, "GREENROOM_IMAGE_BACKEND"),
        ("sdcpp", {"image_backend": "comfyui"}, "GREENROOM_IMAGE_BACKEND"),
    ],
)
async def test_wrong_settings_are_named(kind, settings, said):
    async with ImageSim(kind) as sim:
        with pytest.raises(SetupError, match=said):
            await check_images(Settings(**sim.settings | settings))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [("flux2-vae", "absent", "lacks absent.safetensors"), ("e1%", "e9%", "No reference reaches")],
)
async def test_a_workflow_is_checked_against_the_server(tmp_path, old, new, said):
    (tmp_path / "own.json").write_text(DEFAULT.read_text().replace(old, new))
    async with ImageSim("comfyui") as sim:
        with pytest.raises(SetupError, match=said):
            await check_images(Settings(**sim.settings, image_workflow=tmp_path / "own.json"))


async def test_the_doctor_reports_on_pictures_and_their_price(tmp_path, monkeypatch):
    async with open_operator(tmp_path, monkeypatch) as operator, ImageSim("comfyui") as sim:
        prices = {"GREENROOM_PRICE_INPUT": "1", "GREENROOM_PRICE_OUTPUT": "2"}
        result = await operator.run(doctor, **sim.env, **prices)
    assert "ok    Pictures: ComfyUI has every node" in result.output
    assert "comfyui=input/output" in result.output
