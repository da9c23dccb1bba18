"""Converts Whisper from safetensors to CTranslate2's 8-bit format, without torch."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from tokenizers import Tokenizer

_STORED_AS = {"F16": "<f2", "F32": "<f4"}
_SECONDS_A_TIMESTAMP = 0.02


class _Weights:
    def __init__(self, file: Path) -> None:
        with file.open("rb") as stream:
            self._index = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
            self._data = np.memmap(file, mode="r", offset=stream.tell())

    def read(self, name: str) -> NDArray[np.float32]:
        entry = self._index[f"model.{name}"]
        stored = self._data[slice(*entry["data_offsets"])].view(_STORED_AS[entry["dtype"]])
        return np.array(stored, np.float32).reshape(entry["shape"])

    def fill_norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self.read(f"{name}.weight"), self.read(f"{name}.bias")

    def fill_linear(self, spec: Any, *names: str) -> None:
        """Several are fused into one."""
        spec.weight = np.concatenate([self.read(f"{name}.weight") for name in names])
        spec.bias = np.concatenate([self._bias(name) for name in names])

    def _bias(self, name: str) -> NDArray[np.float32]:
        if name.endswith("k_proj"):  # keys have none
            return np.zeros(self._index[f"model.{name}.weight"]["shape"][0], np.float32)
        return self.read(f"{name}.bias")

    def fill_attention(self, spec: Any, name: str, *fused: str) -> None:
        for linear, letters in zip(spec.linear[:-1], fused, strict=True):
            self.fill_linear(linear, *(f"{name}.{letter}_proj" for letter in letters))
        self.fill_linear(spec.linear[-1], f"{name}.out_proj")
        self.fill_norm(spec.layer_norm, f"{name}_layer_norm")

    def fill_stack(self, spec: Any, side: str) -> None:
        spec.position_encodings.encodings = self.read(f"{side}.embed_positions.weight")
        self.fill_norm(spec.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(spec.layer):
            name = f"{side}.layers.{number}"
            self.fill_attention(layer.self_attention, f"{name}.self_attn", "qkv")
            if side == "decoder":
                self.fill_attention(layer.attention, f"{name}.encoder_attn", "q", "kv")
            self.fill_linear(layer.ffn.linear_0, f"{name}.fc1")
            self.fill_linear(layer.ffn.linear_1, f"{name}.fc2")
            self.fill_norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    weights = _Weights(source / "model.safetensors")
    weights.fill_linear(spec.encoder.conv1, "encoder.conv1")
    weights.fill_linear(spec.encoder.conv2, "encoder.conv2")
    weights.fill_stack(spec.encoder, "encoder")
    weights.fill_stack(spec.decoder, "decoder")
    embeddings = weights.read("decoder.embed_tokens.weight")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = embeddings

    spec.register_vocabulary(_vocabulary(source / "tokenizer.json", config["vocab_size"]))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    shutil.copy(source / "tokenizer.json", target)
    for file in target.iterdir():
        with file.open("rb+") as written:
            os.fsync(written.fileno())


def _vocabulary(tokenizer: Path, size: int) -> list[str]:
    numbers = Tokenizer.from_file(str(tokenizer)).get_vocab()
    timestamps = (f"<|{step * _SECONDS_A_TIMESTAMP:.2f}|>" for step in range(size - len(numbers)))
    return [*sorted(numbers, key=numbers.__getitem__), *timestamps]
