import asyncio
import json
import os
import sys

import aiohttp
import gguf
import numpy as np
import psutil
import pytest
from safetensors.numpy import save

from bot.domain.base import no_progress
from bot.domain.chat import ChatRequest, Message, Sampling
from bot.errors import ModelError, SetupError
from bot.providers.chat.models import open_chat_models
from bot.providers.downloads import cached_path
from bot.providers.embedded.weights import find_weights, needs_download
from bot.settings import Settings
from bot.settings.models import LOCAL_MODEL
from tests.sim.hub import HubSim

QUESTION = ChatRequest(
    (Message("system", "Answer briefly."), Message("user", "What is the capital of France?")),
    max_tokens=40,
    sampling=Sampling(temperature=0),
)
SCHEMA = {
    "type": "object",
    "properties": {"city": {"enum": ["Paris"]}},
    "required": ["city"],
    "additionalProperties": False,
}
CONFIG = {
    "model_type": "granite",
    **dict.fromkeys(("hidden_size", "intermediate_size", "max_position_embeddings"), 32),
    **dict.fromkeys(("num_hidden_layers", "num_attention_heads", "num_key_value_heads"), 1),
    **{"vocab_size": 3, "bos_token_id": 2, "eos_token_id": 2},
    **{"rms_norm_eps": 1e-5, "rope_theta": 1e7, "attention_multiplier": 0.5},
    **{"embedding_multiplier": 12.0, "residual_multiplier": 0.25, "logits_scaling": 8.0},
}
TOKENIZER = {
    "pre_tokenizer": {"type": "ByteLevel"},
    "model": {"vocab": {"a": 0, "aa": 1}, "merges": ["a a"]},
    "added_tokens": [{"id": 2, "content": "<end>", "special": True}],
}


def embedded(model, **others):
    return Settings(OPENAI_BASE_URL=None, OPENAI_API_KEY=None, local_model=str(model), **others)


def servers():
    """This test's own llama.cpp processes, each after its watcher."""
    children = psutil.Process().children(recursive=True)
    alive = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in alive if "--ctx-size" in child.cmdline()]


@pytest.fixture
async def hub(monkeypatch):
    async with HubSim() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        yield hub


@pytest.fixture
def broken_weights(tmp_path):
    path = tmp_path / "broken.gguf"
    path.write_bytes(b"GGUF" + bytes(100))
    return path


async def test_a_real_model_is_converted_served_restarted_and_stopped():
    """Downloads 270 MB into the user's cache, once."""
    async with open_chat_models(embedded("HuggingFaceTB/SmolLM2-135M-Instruct")) as models:
        assert (models.embedded, (await models.limits()).context) == (True, 4096)
        await models.warm(QUESTION)
        assert "Paris" in "".join([chunk.text async for chunk in models.stream(QUESTION)])

        server = servers()[-1]
        [address] = [c.laddr for c in server.net_connections() if c.status == "LISTEN"]
        assert address.ip == "127.0.0.1"
        keyless = f"http://127.0.0.1:{address.port}/v1/chat/completions"
        async with aiohttp.request("POST", keyless, json={}) as response:
            assert response.status == 401

        watcher = server.parent()
        server.kill()
        while watcher.is_running():
            await asyncio.sleep(0.01)
        assert await models.complete_json(QUESTION, SCHEMA, "background") == {"city": "Paris"}
    assert not servers()


@pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")
async def test_an_installed_server_goes_first_and_the_binding_second(
    tmp_path, monkeypatch, broken_weights
):
    installed = tmp_path / "llama-server"
    installed.write_text('#!/bin/sh\necho "$LLAMA_API_KEY" "$@" > "$0.given"\necho "error: mine"\n')
    installed.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    async with open_chat_models(embedded(broken_weights)) as models:
        with pytest.raises(SetupError, match=r"did not load.*GREENROOM_LOCAL_MODEL") as caught:
            await models.ready()
    assert "mine" not in str(caught.value)
    key, *arguments = (tmp_path / "llama-server.given").read_text().split()
    assert len(key) > 30
    assert key not in arguments
    assert {"--no-webui", "127.0.0.1", str(broken_weights)} <= set(arguments)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("./absent.gguf", "no model file"),
        ("folder/absent.gguf", "no model file"),
        (__file__, "not a GGUF"),
        ("ann/page/model.gguf", "not a GGUF"),
        ("ann/absent", "does not offer"),
        ("ann/other", "not of the SmolLM2 or Granite 3 family"),
    ],
    ids=range(6),
)
async def test_a_model_that_cannot_be_used(hub, tmp_path, name, cause):
    hub.files["ann/page/model.gguf"] = b"<html>"
    for file in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        hub.files[f"ann/other/{file}"] = json.dumps({"model_type": "gpt2"}).encode()
    async with open_chat_models(embedded(name, cache_dir=tmp_path)) as models:
        with pytest.raises(ModelError, match="could not be started") as caught:
            await models.complete(QUESTION)
    assert cause in caught.value.remedy
    assert "GREENROOM_LOCAL_MODEL" in caught.value.remedy


async def test_closing_does_not_wait_for_a_download(hub, tmp_path):
    hub.files["ann/large/model.gguf"] = bytes(100_000)
    hub.cuts = [1] * 100_000
    settings = embedded("ann/large/model.gguf", cache_dir=tmp_path)
    async with asyncio.timeout(60):
        async with open_chat_models(settings):
            while not hub.starts:
                await asyncio.sleep(0.01)
        await asyncio.get_running_loop().shutdown_default_executor()
    assert hub.cuts


async def test_a_granite_model_in_several_files_is_packed_into_four_bits(hub, tmp_path):
    chance = np.random.default_rng(0)
    words, layer = (chance.uniform(-1, 1, (n, 32)).astype(np.float32) for n in (3, 100))
    parts = {
        "1.safetensors": {"model.embed_tokens.weight": words},
        "2.safetensors": {"model.layers.0.mlp.up_proj.weight": layer},
    }
    index = {"weight_map": {name: file for file in parts for name in parts[file]}}
    described = {
        "config.json": CONFIG,
        "tokenizer.json": TOKENIZER,
        "tokenizer_config.json": {"chat_template": "{{ messages }}"},
        "model.safetensors.index.json": index,
    }
    hub.files |= {f"ann/stone/{n}": json.dumps(each).encode() for n, each in described.items()}
    hub.files |= {f"ann/stone/{file}": save(tensors) for file, tensors in parts.items()}

    path = await asyncio.to_thread(find_weights, "ann/stone", tmp_path, no_progress)

    assert not needs_download("ann/stone", tmp_path)
    assert not list(path.parent.glob("*.safetensors"))
    read = gguf.GGUFReader(path)
    assert read.fields["granite.residual_scale"].contents() == 0.25
    assert read.fields["tokenizer.ggml.tokens"].contents() == ["a", "aa", "<end>"]
    assert [tensor.tensor_type.name for tensor in read.tensors] == ["Q8_0", "Q4_0"]
    for tensor, given, step in zip(read.tensors, (words, layer), (1 / 127, 1 / 7), strict=True):
        assert np.abs(gguf.dequantize(tensor.data, tensor.tensor_type) - given).max() < step


async def test_the_former_default_stands_in_for_one_that_cannot_be_had(hub, tmp_path, caplog):
    former = cached_path("HuggingFaceTB/SmolLM2-1.7B-Instruct", "model-q8_0.gguf", tmp_path)
    former.parent.mkdir(parents=True)
    former.write_bytes(b"GGUF" + bytes(100))
    for name, cause in ((LOCAL_MODEL, "SmolLM2.*q8_0.gguf is whole"), ("ann/absent", "not offer")):
        async with open_chat_models(embedded(name, cache_dir=tmp_path)) as models:
            with pytest.raises(SetupError, match=cause):
                await models.ready()
    assert caplog.text.count("SmolLM2-1.7B-Instruct is used") == 1
