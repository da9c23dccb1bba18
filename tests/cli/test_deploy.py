"""`deploy/keep-running`, over a stand-in that exits as it is told, and a `sleep` that is quick."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "deploy" / "keep-running"
GREENROOM = """code=$(head -n 1 codes); tail -n +2 codes > rest; mv rest codes
[ "$code" = run ] || exit "$code"
trap 'echo stopped cleanly; exit 0' TERM
echo running
while :; do /bin/sleep 0.02; done"""
SLEEP = 'echo "$1"; [ "$1" -le 300 ] || exec /bin/sleep 60'


@pytest.fixture
def keep_running(tmp_path):
    for name, script in (("greenroom", GREENROOM), ("sleep", SLEEP)):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o700)

    def keep_running(codes, until):
        (tmp_path / "codes").write_text("\n".join(codes.split()))
        env = {"PATH": f"{tmp_path}:{os.defpath}"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([SCRIPT, "serve"], cwd=tmp_path, env=env, **pipes) as process:
            before = [line.strip() for line in iter(process.stdout.readline, f"{until}\n")]
            process.terminate()
            after, log = process.communicate()
        assert process.returncode == 0
        return before, after, [json.loads(line) for line in log.splitlines()]

    return keep_running


def test_it_restarts_ever_more_slowly_and_passes_a_stop_on(keep_running):
    pauses, after, _ = keep_running("70 75 137 70 70 70 70 70 run", until="running")
    assert pauses == ["5", "10", "20", "40", "80", "160", "300", "300"]
    assert after == "stopped cleanly\n"


def test_it_does_not_restart_after_an_error_that_needs_the_operator(keep_running):
    before, after, (told,) = keep_running("1 run", until="86400")
    assert not before and not after and "not be started again" in told["message"]
