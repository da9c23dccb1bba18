"""Converts a SmolLM2 model from safetensors to an 8-bit GGUF, a few rows at a time."""

import json
import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import gguf
import numpy as np
from numpy.typing import NDArray

_Q8 = gguf.GGMLQuantizationType.Q8_0
_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_ROWS_AT_ONCE = 64  # small enough to stay in the processor's cache


@dataclass(frozen=True)
class Description:
    """The three JSON files that come with the weights."""

    config: dict[str, Any]
    tokenizer: dict[str, Any]
    tokenizer_config: dict[str, Any]

    def __post_init__(self) -> None:
        # Any other model would convert without complaint and then write nonsense.
        steps = (self.tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
        if (
            self.config.get("model_type") != "llama"
            or self.config.get("rope_scaling")
            or [step["type"] for step in steps] != ["Digits", "ByteLevel"]
        ):
            raise ValueError("it is not of the SmolLM2 family")
        if "chat_template" not in self.tokenizer_config:
            raise ValueError("it is not a chat model")


def convert(
    model: Description, source: Path, target: Path, report: Callable[[int, int], None]
) -> None:
    writer = gguf.GGUFWriter(target, "llama")
    _describe_network(writer, model.config)
    _describe_tokenizer(writer, model)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, model.config["num_hidden_layers"])
    try:
        with source.open("rb") as file:
            tensors = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            tensors.pop("__metadata__", None)
            start, total = file.tell(), source.stat().st_size
            for name, tensor in tensors.items():
                _announce(writer, names.get_name(name, (".weight",)), tensor["shape"])
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_ti_data_to_file()
            done = 0
            for name, tensor in tensors.items():
                report(done, total)
                file.seek(start + tensor["data_offsets"][0])
                writer.write_tensor_data(_converted(file, name, tensor, model.config))
                done += tensor["data_offsets"][1] - tensor["data_offsets"][0]
    finally:
        writer.close()
    with target.open("rb+") as written:
        os.fsync(written.fileno())


def _announce(writer: Any, name: str | None, shape: list[int]) -> None:
    if name is None:
        raise ValueError("it has weights of an unknown kind")
    if len(shape) == 1:
        writer.add_tensor_info(name, shape, np.dtype(np.float32), 4 * shape[0])
    else:
        packed = gguf.quant_shape_to_byte_shape(shape, _Q8)
        writer.add_tensor_info(name, packed, np.dtype(np.uint8), math.prod(packed), raw_dtype=_Q8)


def _converted(
    file: BinaryIO, name: str, tensor: dict[str, Any], config: dict[str, Any]
) -> NDArray[Any]:
    if len(tensor["shape"]) == 1:
        return _read(file, tensor["dtype"], tensor["shape"][0])
    rows = np.concatenate([gguf.quants.quantize(block, _Q8) for block in _blocks(file, tensor)])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    if count := heads.get(name.split(".")[-2]):
        # The hub stores each head's rotary pairs in two halves; llama.cpp interleaves them.
        return rows.reshape(count, 2, -1, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)
    return rows


def _blocks(file: BinaryIO, tensor: dict[str, Any]) -> Iterator[NDArray[np.float32]]:
    height, width = tensor["shape"]
    for row in range(0, height, _ROWS_AT_ONCE):
        rows = min(_ROWS_AT_ONCE, height - row)
        yield _read(file, tensor["dtype"], rows * width).reshape(rows, width)


def _read(file: BinaryIO, dtype: str, count: int) -> NDArray[np.float32]:
    stored = np.dtype(_STORED_AS[dtype])
    values = np.frombuffer(file.read(count * stored.itemsize), stored, count)
    if dtype == "BF16":  # the top half of a float32
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float32)


def _describe_network(writer: Any, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokenizer(writer: Any, model: Description) -> None:
    encoding = model.tokenizer["model"]
    tokens = {number: token for token, number in encoding["vocab"].items()}
    special = {token["id"] for token in model.tokenizer["added_tokens"] if token["special"]}
    numbers = range(model.config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens[number] for number in numbers])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if n in special else gguf.TokenType.NORMAL for n in numbers]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in encoding["merges"]])
    writer.add_bos_token_id(model.config["bos_token_id"])
    writer.add_eos_token_id(model.config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(model.tokenizer_config["chat_template"])
