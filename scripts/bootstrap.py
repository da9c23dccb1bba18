"""Brings .venv up to date, then becomes one of its programs. Uses the standard library alone."""

import argparse
import fcntl
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
TOOLS = ROOT / ".tools"
STAMP = VENV / "greenroom-stamp.json"
PYTHON = VENV / "bin" / "python"
VOICE = "GREENROOM_VOICE"
ON = {"1", "on", "t", "true", "y", "yes"}  # as pydantic reads a boolean
# A quoted value may run over several lines.
ENV_ENTRY = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.*))""",
    re.MULTILINE,
)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def succeeds(*command: str | Path, quiet: bool = False) -> bool:
    """Standard input and output belong to the story, so set-up touches neither."""
    output = subprocess.DEVNULL if quiet else sys.stderr
    done = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    return done.returncode == 0


def wants_voice() -> bool:
    """Reads the setting as the bot will: from the environment, or else from ./.env."""
    try:
        text = Path(".env").read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError):
        text = ""  # The bot says what is wrong with it.
    written = {
        name.upper(): double or single or re.sub(r"\s+#.*", "", bare).strip()
        for name, double, single, bare in ENV_ENTRY.findall(text)
    }
    given = {name.upper(): value for name, value in os.environ.items()}
    return (given.get(VOICE) or written.get(VOICE, "")).lower() in ON


def find_uv() -> str | Path:
    private = TOOLS / "bin" / "uv"
    if found := shutil.which("uv") or shutil.which(private):
        return found
    say("Fetching uv, the installer, into .tools ...")
    if succeeds(sys.executable, "-m", "pip", "--version", quiet=True):
        install = [sys.executable, "-m", "pip", "install", "--upgrade", "--target", str(TOOLS)]
    elif succeeds(sys.executable, "-m", "venv", TOOLS, quiet=True):
        install = [str(TOOLS / "bin" / "python"), "-m", "pip", "install"]
    else:
        sys.exit(
            "This Python has neither pip nor venv. Install one of them "
            "(on Debian or Ubuntu: sudo apt install python3-venv) or uv, then run this again."
        )
    if not succeeds(*install, "--quiet", "uv"):
        sys.exit("uv could not be fetched. Check the network connection, then run this again.")
    return private


def fingerprint() -> str:
    # The folder counts too: an editable install breaks when its checkout moves.
    digest = hashlib.sha256(os.fsencode(ROOT))
    for name in ("pyproject.toml", "constraints.txt"):
        digest.update((ROOT / name).read_bytes())
    return digest.hexdigest()


def installed() -> tuple[str, set[str]]:
    """The fingerprint and extras of the last install that succeeded."""
    try:
        stamp = json.loads(STAMP.read_text())
        return stamp["fingerprint"], set(stamp["extras"])
    except (OSError, ValueError, KeyError):
        return "", set()


def set_up(extras: set[str]) -> None:
    old_fingerprint, old_extras = installed()
    if PYTHON.exists() and old_fingerprint == fingerprint() and extras <= old_extras:
        return
    extras = extras | old_extras
    uv = find_uv()
    say("Installing Greenroom into .venv. The first time takes a minute or two ...")
    if not PYTHON.exists():
        succeeds(uv, "venv", "--quiet", "--clear", "--python", sys.executable, VENV)
    project = f".[{','.join(sorted(extras))}]" if extras else "."
    options = ["--quiet", "--constraint", "constraints.txt", "--reinstall-package", "greenroom"]
    options.append("--compile-bytecode")  # or the first start takes several times as long
    if not succeeds(uv, "pip", "install", "--python", PYTHON, *options, "--editable", project):
        sys.exit("Installing failed, for the reason above. Mend that, then run this again.")
    STAMP.write_text(json.dumps({"fingerprint": fingerprint(), "extras": sorted(extras)}))


def main() -> None:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(
        description=__doc__, usage="%(prog)s [--extra NAME] [-- PROGRAM [ARGS]]"
    )
    parser.add_argument("--extra", action="append", default=[], help="an extra to install too")
    extras = set(parser.parse_args(sys.argv[1:split]).extra)
    if wants_voice():
        extras.add("voice")
    command = sys.argv[split + 1 :]

    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Two first runs at once would install over each other.
        set_up(extras)
    if command:
        program = VENV / "bin" / command[0]
        os.execv(program, [str(program), *command[1:]])


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(f"Set-up failed: {error}. Mend that, or delete .venv, then run this again.")
