import subprocess
import sys

import pytest

from bot.settings import load_settings
from scripts.bootstrap import wants_voice


@pytest.mark.parametrize(
    ("written", "given", "on"),
    [
        ("", None, False),
        ("", "Yes", True),
        ("GREENROOM_VOICE=true", "off", False),
        ("GREENROOM_VOICE=true", "", True),
        ("\ufeffGREENROOM_VOICE='ON'\r\nA=b\r\n", None, True),
        ('A=\n  export greenroom_voice = "1" # at last', None, True),
        ("GREENROOM_VOICE=t # yes\r\n", None, True),
        ("# GREENROOM_VOICE=true\nGREENROOM_VOICES=1", None, False),
        ("GREENROOM_VOICE=1\nGREENROOM_VOICE=0", None, False),
        ('A="two\nGREENROOM_VOICE=1\nlines"', None, False),
    ],
)
def test_start_reads_the_setting_as_the_bot_does(tmp_path, monkeypatch, written, given, on):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_bytes(written.encode())
    if given is not None:
        monkeypatch.setenv("GREENROOM_VOICE", given)
    assert wants_voice() is load_settings().voice is on


def test_the_bot_starts_without_loading_the_extra():
    heavy = {"av", "piper", "faster_whisper", "ctranslate2", "onnxruntime"}
    script = f"import sys, bot.app, bot.cli.doctor_checks; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
