"""Plays scripted stories through `greenroom play`, in this checkout or in an earlier commit."""

import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from itertools import chain
from pathlib import Path

import psutil
import yaml

ROOT = Path(__file__).parents[1]
HERE = "here"  # in place of a commit
SCRIPTS = yaml.safe_load(Path(__file__).with_name("consistency_stories.yaml").read_text("utf-8"))
PARTS = ("tuning", "held out")
# The terminal reads a line only when a reply is over, so its answer to this one marks the end.
MARK, REFUSAL = "/endofreply", "There is no such command"


@dataclass(frozen=True)
class Fact:
    says: str
    subject: str  # a pattern
    answer: str  # a pattern
    early: str
    late: str


def facts_of(character: str) -> list[Fact]:
    return [Fact(*row) for part in PARTS for row in SCRIPTS[part].get(character, ())]


def posts_of(character: str) -> list[tuple[str, Fact | None]]:
    """Each with the fact that it asks about."""
    facts = facts_of(character)
    asking = [(fact.early, fact) for fact in facts] + [(fact.late, fact) for fact in facts]
    playing = [(post, None) for post in SCRIPTS["play"]]
    return list(chain(*zip(playing, asking[::2], asking[1::2], strict=True)))


def checkout(commit: str, folder: Path) -> Path:
    if commit == HERE:
        return ROOT
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    if archive.returncode:
        sys.exit(f"Git cannot read {commit}: {archive.stderr.decode().strip()}")
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    # It makes its own environment, with the packages of its day.
    subprocess.run([folder / "scripts/start", "--help"], stdout=subprocess.DEVNULL, check=True)
    return folder


def play(tree: Path, character: str, turns: int, length: str, saved: Path) -> None:
    """The file appears only when the story is whole."""
    partial = saved.with_suffix(".part")
    with playing(tree, character) as game, partial.open("w", encoding="utf-8") as file:
        say(game, f"/story settings length {length}")
        for post, _ in posts_of(character)[:turns]:
            print(json.dumps(_exchange(game, character, post)), file=file, flush=True)
    partial.replace(saved)


@contextmanager
def playing(tree: Path, character: str) -> Iterator[subprocess.Popen[str]]:
    with tempfile.TemporaryDirectory() as data:
        own = {"PYTHONPATH": str(tree), "GREENROOM_DATA_DIR": data, "PYTHONIOENCODING": "utf-8"}
        own |= {"GREENROOM_RATE_BURST": "1000", "PYTHONUNBUFFERED": "1"}
        with subprocess.Popen(
            [_python(tree), "-P", "-m", "bot.cli", "play", character],
            env=os.environ | own,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ) as game:
            yield game


def _exchange(game: subprocess.Popen[str], character: str, post: str) -> dict[str, object]:
    before = _model_seconds(game.pid)
    shown = say(game, post)
    # What follows the last blank line is the refusal of the mark.
    label, _, reply = shown.rpartition("\n\n")[0].partition(": ")
    if not re.search(rf"\b{re.escape(label.rpartition(' ')[2])}\b", character):
        reply = ""
    seconds = round(_model_seconds(game.pid) - before, 2)
    return {"post": post, "reply": reply, "seconds": seconds, "shown": shown}


def say(game: subprocess.Popen[str], post: str) -> str:
    assert game.stdin and game.stdout
    with suppress(BrokenPipeError):
        print(post, MARK, sep="\n", file=game.stdin, flush=True)
    shown = ""
    for line in game.stdout:
        if line.startswith(REFUSAL):
            return shown
        shown += line
    raise SystemExit(f"`greenroom play` stopped:\n{shown}")


def _model_seconds(pid: int) -> float:
    """Processor time of the embedded model, which other work on the machine does not add to."""
    seconds = 0.0
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "--ctx-size" in child.cmdline():
                seconds += sum(child.cpu_times()[:2])
    return seconds


def _python(tree: Path) -> str:
    return sys.executable if tree == ROOT else str(tree / ".venv/bin/python")
