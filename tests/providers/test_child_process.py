import asyncio
import sys

import psutil

from bot.providers import chroma
from bot.providers.child_process import Child, free_port

SLEEPER = [sys.executable, "-c", "import os,time; print(os.getpid(), flush=True); time.sleep(600)"]


async def started(child):
    async def printed():
        return bool(child.last_output)

    assert await child.wait_until(printed, 60)
    return psutil.Process(int(child.last_output))


async def ended(process):
    async with asyncio.timeout(60):
        try:
            while process.status() != psutil.STATUS_ZOMBIE:
                await asyncio.sleep(0.02)
        except psutil.NoSuchProcess:
            pass
    return True


async def test_stop_ends_the_command():
    child = await Child.start(SLEEPER)
    process = await started(child)
    await child.stop()
    await child.stop()
    assert not child.running
    assert await ended(process)


async def test_the_command_dies_with_a_parent_that_is_killed():
    script = f"""
import asyncio
from bot.providers import chroma
from bot.providers.child_process import Child, free_port
async def main():
    child = await Child.start({SLEEPER!r})
    while not child.last_output:
        await asyncio.sleep(0.02)
    print(child.last_output, flush=True)
    await child.wait()
asyncio.run(main())
"""
    parent = await asyncio.create_subprocess_exec(sys.executable, "-c", script, stdout=-1)
    process = psutil.Process(int(await parent.stdout.readline()))
    parent.kill()
    await parent.wait()
    assert await ended(process)


async def test_stop_ends_a_command_whose_watcher_was_killed():
    child = await Child.start(SLEEPER)
    process = await started(child)
    psutil.Process(child.pid).kill()
    async with asyncio.timeout(60):
        while child.running:
            await asyncio.sleep(0.02)
    await child.stop()
    assert await ended(process)


async def test_a_missing_program_is_explained(tmp_path):
    async def never():
        return False

    child = await Child.start([str(tmp_path / "absent")])
    assert not await child.wait_until(never, 60)
    assert "absent could not be run" in child.last_output
    await child.stop()


async def test_the_bots_secrets_are_not_passed_on(monkeypatch):
    monkeypatch.setenv("DISCORD_TOKEN", "secret")
    show = "import os; print(os.environ.get('DISCORD_TOKEN'), os.environ['EXTRA'])"
    child = await Child.start([sys.executable, "-c", show], env={"EXTRA": "given"})
    assert await child.wait() == 0
    assert child.last_output == "None given"
    await child.stop()


async def test_our_chroma_heeds_none_of_the_shells_variables(monkeypatch, tmp_path):
    monkeypatch.setattr(chroma, "TIMEOUT_SECONDS", 30)
    monkeypatch.setenv("CHROMA_PORT", str(free_port()))
    monkeypatch.setenv("CHROMA_PERSIST_PATH", str(tmp_path / "elsewhere"))
    monkeypatch.setenv("CONFIG_PATH", str(tmp_path / "absent.yaml"))
    (tmp_path / ".env").write_text(f"CHROMA_PORT={free_port()}\n")
    async with chroma.run_chroma(tmp_path / "index") as server:
        assert await server.count() == 0
    assert (tmp_path / "index" / "chroma").is_dir() and not (tmp_path / "elsewhere").exists()
