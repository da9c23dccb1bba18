import asyncio
import random

import pytest

from bot.errors import SetupError
from bot.providers.downloads import fetch
from tests.sim.hub import HubSim

DATA = random.Random(0).randbytes(300_000)


@pytest.fixture
async def hub(monkeypatch):
    async with HubSim() as hub:
        hub.files["ann/tiny/onnx/model.bin"] = DATA
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        yield hub


async def download(folder, progress=lambda *_: None, repo="ann/tiny"):
    return (await asyncio.to_thread(fetch, repo, "onnx/model.bin", folder, progress)).read_bytes()


async def test_a_download_reports_bytes_and_then_needs_no_hub(hub, tmp_path):
    seen = []
    assert await download(tmp_path, lambda task, done, total: seen.append((done, total))) == DATA
    assert (seen[0], seen[-1]) == ((0, len(DATA)), (len(DATA), len(DATA)))
    assert seen == sorted(seen)
    await hub.stop()
    assert await download(tmp_path) == DATA


@pytest.mark.parametrize(("ignores_ranges", "starts"), [(False, [0, 1000]), (True, [0, 0])])
async def test_a_broken_transfer_resumes(hub, tmp_path, ignores_ranges, starts):
    hub.cuts, hub.ignores_ranges = [1000], ignores_ranges
    assert await download(tmp_path) == DATA
    assert hub.starts == starts


@pytest.mark.parametrize(("now", "start"), [(DATA, 1000), (DATA[::-1], 0)], ids=["same", "changed"])
async def test_a_later_run_resumes_only_the_same_version(hub, tmp_path, now, start):
    hub.cuts = [1000, 0, 0, 0]
    with pytest.raises(SetupError, match="will resume"):
        await download(tmp_path)
    hub.files["ann/tiny/onnx/model.bin"] = now
    assert await download(tmp_path) == now
    assert hub.starts[-1] == start


async def test_a_damaged_download_is_not_kept(hub, tmp_path):
    hub.garbles = True
    with pytest.raises(SetupError, match="damaged"):
        await download(tmp_path)
    hub.garbles = False
    assert await download(tmp_path) == DATA


async def test_two_at_once_share_one_transfer(hub, tmp_path):
    assert await asyncio.gather(download(tmp_path), download(tmp_path)) == [DATA, DATA]
    assert hub.starts == [0]


@pytest.mark.parametrize(
    ("repo", "cause"), [("ann/absent", "does not offer"), ("../up", "neither a path")]
)
async def test_bad_names(hub, tmp_path, repo, cause):
    with pytest.raises(SetupError, match=cause):
        await download(tmp_path, repo=repo)


async def test_a_hub_that_is_down(hub, tmp_path):
    await hub.stop()
    with pytest.raises(SetupError, match="cannot be reached"):
        await download(tmp_path)


async def test_a_cache_that_cannot_be_written(hub, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match="GREENROOM_CACHE_DIR"):
        await download(tmp_path / "file")
