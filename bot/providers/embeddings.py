"""Text in, unit vectors out: from a local ONNX model, or an OpenAI-compatible server."""

from collections.abc import Sequence
from typing import Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vectors = NDArray[np.float32]
Role = Literal["query", "passage"]


class Embedder(Protocol):
    name: str
    at_once: int  # texts that background work should give it in one call

    async def embed(self, texts: Sequence[str], role: Role) -> Vectors:
        """One row for each text. The first call may load a model. Raises SetupError."""

    async def aclose(self) -> None: ...


def unit_rows(rows: ArrayLike) -> Vectors:
    vectors = np.asarray(rows, dtype=np.float32)
    lengths = np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return np.asarray(vectors / lengths, dtype=np.float32)


def above(floor: float, cosines: Vectors) -> Vectors:
    """Cosines on a scale that suits any model: 0 for unrelated texts, and 1 for the same."""
    return np.asarray((cosines - floor) / (1 - floor), dtype=np.float32)


def with_role(model: str, texts: Sequence[str], role: Role) -> list[str]:
    """Adds the prefix that a family of models was trained with."""
    name = model.lower().rstrip("/").rpartition("/")[2]
    prefix = ""
    if "e5-" in name:
        prefix = f"{role}: "
    elif "nomic-embed" in name:
        prefix = "search_query: " if role == "query" else "search_document: "
    return [prefix + text for text in texts]
