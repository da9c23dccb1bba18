"""How a character sounds."""

from typing import Literal

from pydantic import Field

from bot.domain.value import Value

VoiceEngine = Literal["piper", "remote"]


class Voice(Value):
    engine: VoiceEngine = "piper"
    name: str = Field(min_length=1, max_length=80)  # such as en_US-john-medium, or alloy
    speaker: int = Field(default=0, ge=0, le=9999)  # in a Piper voice that has several
    pace: float = Field(default=1, ge=0.5, le=2)  # 2 is twice as fast
    pitch: float = Field(default=0, ge=-6, le=6)  # semitones
