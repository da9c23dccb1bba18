"""What /picture has to show where nothing can be drawn."""

from dataclasses import dataclass

from bot.domain.realms import Actor
from bot.engine.access import as_player
from bot.engine.catalogue.versions import Versions
from bot.engine.images.subject import by_prominence
from bot.engine.safety.ratings import Ratings
from bot.engine.turns import recent, setup_of
from bot.store import catalogue
from bot.store.db.interface import Database

HOW_TO_SET_UP = (
    "Whoever runs this bot can set GREENROOM_IMAGE_BASE_URL to OpenAI, stable-diffusion.cpp or "
    "ComfyUI, as docs/operators/images.md describes."
)


@dataclass(frozen=True)
class Portrait:
    name: str
    png: bytes | None

    @property
    def told(self) -> str:
        if self.png is None:
            return f"No picture server is set up, and {self.name} has no portrait. {HOW_TO_SET_UP}"
        return (
            f"No picture server is set up, so here is {self.name}’s own portrait. {HOW_TO_SET_UP}"
        )


class Portraits:
    def __init__(self, db: Database, versions: Versions, ratings: Ratings) -> None:
        self._db = db
        self._versions = versions
        self._ratings = ratings

    async def at(self, actor: Actor, place_id: int, wish: str) -> Portrait:
        async with self._db.read() as tx:
            timeline = await as_player(tx, actor, place_id)
            setup, path = await setup_of(tx, timeline), await recent(tx, timeline)
        (await self._ratings.of_story(timeline, setup)).require_cast()
        lead = by_prominence(setup, path, wish)[0]
        speaker = (await self._versions.production(setup, lead)).speaker
        async with self._db.read() as tx:
            return Portrait(speaker.name, await catalogue.picture(tx, speaker.picture))
