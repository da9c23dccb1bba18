"""An edition is one build of the index by one model. Two models' vectors never share one."""

import json
from dataclasses import dataclass

import numpy as np

from bot.domain.base_progress import Progress, no_progress
from bot.domain.budgets_metering import UNMETERED, Meter
from bot.errors import SetupError
from bot.providers.embeddings import Embedder, Vectors
from bot.providers.embeddings_embeddings_local import LocalEmbedder
from bot.providers.embeddings_embeddings_remote import RemoteEmbedder
from bot.recall.corpus import FORMAT
from bot.settings import Settings
from bot.store import recall_index
from bot.store.db.interface import Database, write_alone
from bot.store.recall_index import Edition

_SAMPLE = "The keeper climbed the stairs and lit the lamp."
_UNRELATED = (
    "My cousin failed her driving test again.",
    "Copper prices fell sharply in the spring.",
    "Could you pass me the marmalade?",
    "Wolves hunt in packs across the tundra.",
)


def make_embedder(
    settings: Settings, progress: Progress = no_progress, meter: Meter = UNMETERED
) -> Embedder:
    if settings.embedding_base_url is None:
        return LocalEmbedder(settings.embedding_model, settings.cache_dir, progress)
    key = settings.embedding_api_key
    secret = key.get_secret_value() if key else None
    return RemoteEmbedder(settings.embedding_base_url, secret, settings.embedding_model, meter)


@dataclass(frozen=True)
class Recipe:
    """A model is known by what it makes of one sentence, since a name can come to mean another."""

    sample: Vectors

    @classmethod
    async def of(cls, embedder: Embedder) -> "Recipe":
        return cls((await embedder.embed([_SAMPLE], "passage"))[0])

    def made(self, edition: Edition) -> bool:
        stored = json.loads(edition.recipe)
        sample = np.array(stored["sample"], np.float32)
        same_shape = stored["format"] == FORMAT and sample.shape == self.sample.shape
        return bool(same_shape and sample @ self.sample > 0.995)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, "sample": self.sample.tolist()})


async def cosine_floor(embedder: Embedder) -> float:
    """What the model makes of unrelated texts: about 0 for most, and 0.7 for the E5 family."""
    vectors = await embedder.embed(_UNRELATED, "passage")
    cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    return float(np.clip(cosines.mean(), 0, 0.9))


async def current_edition(db: Database, recipe: Recipe, *, give_way: bool) -> Edition:
    """The stored edition if this model made it, or else a new one.

    Two processes with different models would take turns for ever, unless one did `give_way`.
    """
    async with db.read() as reader:
        if (edition := await recall_index.edition(reader)) and recipe.made(edition):
            return edition
    async with write_alone(db) as tx:
        edition = await recall_index.edition(tx)
        if edition and recipe.made(edition):
            return edition
        if edition and give_way:
            raise SetupError(
                "Another process has begun the index with another embedding model. "
                "Give them all the same GREENROOM_EMBEDDING_MODEL, and restart this one."
            )
        return await recall_index.begin_edition(tx, recipe.to_json())
