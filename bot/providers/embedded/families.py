"""The kinds of model that can be converted, and what llama.cpp must be told about each."""

from dataclasses import dataclass
from typing import Any

import gguf


@dataclass(frozen=True)
class Family:
    architecture: gguf.MODEL_ARCH
    steps: tuple[str, ...]  # by which its tokenizer splits text
    splitter: str  # llama.cpp's name for those steps
    bits: int  # 4 are quicker, and the smallest models have too few weights to bear it


_FAMILIES = {
    "llama": Family(gguf.MODEL_ARCH.LLAMA, ("Digits", "ByteLevel"), "smollm", 8),
    "granite": Family(gguf.MODEL_ARCH.GRANITE, ("ByteLevel",), "gpt-2", 4),
}


@dataclass(frozen=True)
class Description:
    """The three JSON files that come with the weights."""

    config: dict[str, Any]
    tokenizer: dict[str, Any]
    tokenizer_config: dict[str, Any]

    def __post_init__(self) -> None:
        # Any other model would convert without complaint and then write nonsense.
        splitting = self.tokenizer.get("pre_tokenizer") or {}
        steps = tuple(step.get("type") for step in splitting.get("pretokenizers", [splitting]))
        family = _FAMILIES.get(self.config.get("model_type", ""))
        if not family or family.steps != steps or self.config.get("rope_scaling"):
            raise ValueError("it is not of the SmolLM2 or Granite 3 family")
        if "chat_template" not in self.tokenizer_config:
            raise ValueError("it is not a chat model")

    @property
    def family(self) -> Family:
        return _FAMILIES[self.config["model_type"]]
