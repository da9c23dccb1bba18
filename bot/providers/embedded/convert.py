"""Converts a model from safetensors to a GGUF of 4 or 8 bits, a few rows at a time."""

import json
import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import gguf
import numpy as np
from numpy.typing import NDArray

from bot.providers.embedded.families import Description

_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_ROWS_AT_ONCE = 64  # small enough to stay in the processor's cache


def convert(
    model: Description,
    sources: Sequence[Path],
    target: Path,
    report: Callable[[int, int], None],
) -> None:
    architecture, bits = model.family.architecture, model.family.bits
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_Q{bits}_0"])
    _describe_network(writer, model.config)
    _describe_tokenizer(writer, model)
    names = gguf.get_tensor_name_map(architecture, model.config["num_hidden_layers"])
    try:
        tensors = [tensor for source in sources for tensor in _tensors(source, bits)]
        for tensor in tensors:
            _announce(writer, names.get_name(tensor.name, (".weight",)), tensor)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        done, total = 0, sum(math.prod(tensor.shape) for tensor in tensors)
        for tensor in tensors:
            report(done, total)
            with tensor.source.open("rb") as file:
                file.seek(tensor.start)
                writer.write_tensor_data(_converted(file, tensor, model.config))
            done += math.prod(tensor.shape)
    finally:
        writer.close()
    with target.open("rb+") as written:
        os.fsync(written.fileno())


@dataclass(frozen=True)
class _Tensor:
    name: str
    source: Path
    start: int
    dtype: str
    shape: list[int]
    packing: gguf.GGMLQuantizationType


def _tensors(source: Path, bits: int) -> Iterator[_Tensor]:
    with source.open("rb") as file:
        listed = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start = file.tell()
    listed.pop("__metadata__", None)
    for name, tensor in listed.items():
        # The table of words chooses each one that is written, so it keeps 8 bits.
        packing = gguf.GGMLQuantizationType[f"Q{bits if '.layers.' in name else 8}_0"]
        offset = start + tensor["data_offsets"][0]
        yield _Tensor(name, source, offset, tensor["dtype"], tensor["shape"], packing)


def _announce(writer: Any, name: str | None, tensor: _Tensor) -> None:
    if name is None:
        raise ValueError("it has weights of an unknown kind")
    if len(tensor.shape) == 1:
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), 4 * tensor.shape[0])
    else:
        packed = gguf.quant_shape_to_byte_shape(tensor.shape, tensor.packing)
        size = math.prod(packed)
        writer.add_tensor_info(name, packed, np.dtype(np.uint8), size, raw_dtype=tensor.packing)


def _converted(file: BinaryIO, tensor: _Tensor, config: dict[str, Any]) -> NDArray[Any]:
    if len(tensor.shape) == 1:
        return _read(file, tensor.dtype, tensor.shape[0])
    height, width = tensor.shape
    rows = np.empty(gguf.quant_shape_to_byte_shape(tensor.shape, tensor.packing), np.uint8)
    for row in range(0, height, _ROWS_AT_ONCE):
        count = min(_ROWS_AT_ONCE, height - row)
        block = _read(file, tensor.dtype, count * width).reshape(count, width)
        rows[row : row + count] = gguf.quants.quantize(block, tensor.packing)
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    if count := heads.get(tensor.name.split(".")[-2], 0):
        # The hub stores each head's rotary pairs in two halves; llama.cpp interleaves them.
        return rows.reshape(count, 2, -1, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)
    return rows


def _read(file: BinaryIO, dtype: str, count: int) -> NDArray[np.float32]:
    stored = np.dtype(_STORED_AS[dtype])
    values = np.frombuffer(file.read(count * stored.itemsize), stored, count)
    if dtype == "BF16":  # the top half of a float32
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float32)


def _describe_network(writer: Any, config: dict[str, Any]) -> None:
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
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _describe_tokenizer(writer: Any, model: Description) -> None:
    encoding = model.tokenizer["model"]
    tokens = {number: token for token, number in encoding["vocab"].items()}
    tokens |= {token["id"]: token["content"] for token in model.tokenizer["added_tokens"]}
    special = {token["id"] for token in model.tokenizer["added_tokens"] if token["special"]}
    numbers = range(model.config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(model.family.splitter)
    writer.add_token_list([tokens[number] for number in numbers])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if n in special else gguf.TokenType.NORMAL for n in numbers]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in encoding["merges"]])
    writer.add_bos_token_id(model.config["bos_token_id"])
    writer.add_eos_token_id(model.config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(model.tokenizer_config["chat_template"])
