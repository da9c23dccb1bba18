"""The embedded synthesiser and its voices. Downloading, loading and synthesising block."""

import json
import re
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from bot.domain.base import Progress
from bot.domain.cards import Voice
from bot.domain.speech import Audio
from bot.errors import SetupError, VoiceUnavailable
from bot.providers import downloads
from bot.providers.onnx import open_session
from bot.providers.speech.codecs import to_audio, trimmed

REPO = "rhasspy/piper-voices"
MOST_LOADED = 6
_NAME = re.compile(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(x_low|low|medium|high)")
_PAUSE_SECONDS = 0.2
_NO_SUCH = "Piper has no voice of that name. Its names look like en_US-john-medium."

_loaded = LRUCache[Path, Any](MOST_LOADED)
_lock = threading.Lock()


def _hub_file(voice: Voice) -> str:
    if not (match := _NAME.fullmatch(voice.name)):
        raise VoiceUnavailable(voice.name, _NO_SUCH)
    locale, language, speaker, quality = match.groups()
    return f"{language}/{locale}/{speaker}/{quality}/{voice.name}.onnx"


def on_disk(voice: Voice, cache_dir: Path) -> Path | None:
    model = downloads.cached_path(REPO, _hub_file(voice), cache_dir)
    return model if model.is_file() and Path(f"{model}.json").is_file() else None


def download(voice: Voice, cache_dir: Path, progress: Progress) -> Path:
    try:
        downloads.fetch(REPO, f"{_hub_file(voice)}.json", cache_dir)
        return downloads.fetch(REPO, _hub_file(voice), cache_dir, progress)
    except downloads.NotOnHub as error:
        cause = "the model hub does not offer it. Check the name."
        raise VoiceUnavailable(voice.name, cause, str(error)) from error
    except SetupError as error:
        cause = "it could not be downloaded. Try again later."
        raise VoiceUnavailable(voice.name, cause, str(error)) from error


def in_memory(model: Path) -> Any:
    """Does not block, even while another voice loads."""
    with _lock:
        return _loaded.get(model)


def load(voice: Voice, model: Path, threads: int) -> Any:
    try:
        loaded = in_memory(model) or _read(model, threads)
    except ImportError as error:
        cause = "its language needs a package that is not installed."
        raise VoiceUnavailable(voice.name, cause, f"Install {error.name}.") from error
    except Exception as error:  # onnxruntime raises bare Exceptions
        remedy = f"Delete {model.parent}, and it will be downloaded again."
        raise VoiceUnavailable(voice.name, "its files are damaged.", remedy) from error
    with _lock:
        _loaded[model] = loaded
    return loaded


def _read(model: Path, threads: int) -> Any:
    session = open_session(model, threads)  # before Piper imports onnxruntime with its telemetry
    from piper import PiperConfig, PiperVoice

    config = PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_bytes()))
    loaded = PiperVoice(session, config, download_dir=model.parent)
    list(loaded.synthesize("Ah."))  # the first run is the slowest
    return loaded


def require_speaker(voice: Voice, loaded: Any) -> None:
    if voice.speaker >= (count := max(1, loaded.config.num_speakers)):
        speakers = f"speakers 0 to {count - 1}" if count > 1 else "only speaker 0"
        raise VoiceUnavailable(voice.name, f"it has {speakers}, not {voice.speaker}.")


def synthesise(loaded: Any, text: str, speaker: int, speed: float) -> Audio:
    from piper import SynthesisConfig

    config = SynthesisConfig(speaker, length_scale=loaded.config.length_scale / speed)
    rate = loaded.config.sample_rate
    plain = re.sub(r"[\[\]]", " ", text)  # [[ ]] would be read as raw phonemes
    sentences = (
        to_audio(each.audio_float_array, rate) for each in loaded.synthesize(plain, config)
    )
    return Audio(b"".join(trimmed(each, _PAUSE_SECONDS).samples for each in sentences), rate)


@dataclass(frozen=True)
class Choice:
    """The voices that are suggested. An admin can ask for any other Piper voice by name."""

    voice: Voice
    description: str


PIPER_CHOICES = tuple(
    Choice(Voice(name=name), description)
    for name, description in {
        "en_US-john-medium": "John: American, male",
        "en_US-kristin-medium": "Kristin: American, female",
        "en_US-norman-medium": "Norman: American, male",
        "en_US-ljspeech-medium": "Linda: American, female",
        "en_US-bryce-medium": "Bryce: American, male",
        "en_GB-cori-high": "Cori: British, female; slow to start in a call",
    }.items()
)
