"""One reply, read in its character's voice and posted as a recording."""

from bot.domain.cards_voices import voice_of
from bot.domain.realms import Actor
from bot.domain.speech import speakable
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.engine.access import as_player
from bot.engine.budgets.credits import Credits
from bot.engine.budgets.rate_limit import Turnstile
from bot.engine.catalogue.versions import Versions
from bot.engine.safety.filters import Filters
from bot.engine.surface import Stage
from bot.errors import Refusal
from bot.providers.speech import codecs
from bot.providers.speech.service import Speech
from bot.store import messages, turns
from bot.store.db.interface import Database

EXTRA = "recording"  # as credits name it


class ReplyGone(Refusal):
    pass


class Recordings:
    def __init__(
        self,
        db: Database,
        versions: Versions,
        speech: Speech,
        stage: Stage,
        filters: Filters,
        turnstile: Turnstile,
        credits: Credits,
        price: int,
    ) -> None:
        self._db = db
        self._versions = versions
        self._speech = speech
        self._stage = stage
        self._filters = filters
        self._turnstile = turnstile
        self._credits = credits
        self.price = price

    async def latest(self, actor: Actor, place_id: int) -> tuple[Timeline, Turn]:
        """The reply that `say` would read. It refuses early, so that no price is shown in vain."""
        async with self._db.read() as tx:
            timeline = await as_player(tx, actor, place_id)
            turn = await turns.latest_by_character(tx, timeline.id)
        await self.require_possible(timeline)
        if turn is None:
            raise Refusal("There is no reply to read yet. /continue asks for one.")
        if not words_of(timeline, turn):
            narrating = speakable(turn.text, narrate=True)
            advice = " To hear its actions, set actions to narrate in /story settings."
            raise Refusal(f"That reply has nothing to say aloud.{advice if narrating else ''}")
        return timeline, turn

    async def say(self, actor: Actor, place_id: int) -> None:
        """Reads the latest reply. The actor has been shown the price."""
        await self.latest(actor, place_id)
        async with self._turnstile.asking(actor):
            timeline, turn = await self.latest(actor, place_id)  # after any wait
            await self.record(timeline, turn, actor)

    async def require_possible(self, timeline: Timeline) -> None:
        self._speech.require()
        self._turnstile.require_served(timeline.realm)
        await self._stage.require_recordings(timeline)

    async def record(self, timeline: Timeline, turn: Turn, payer: Actor) -> None:
        """Call it inside `paid_by`. The credits come back unless the recording is posted."""
        async with self._db.read() as tx:
            setup = await turns.setup(tx, turn.setup_id)
        character = setup.character(turn.character_id) or setup.cast[0]
        production = await self._versions.production(setup, character)
        words, in_force = words_of(timeline, turn), await self._filters.ratings.of_story(timeline)
        in_force.require_cast()
        async with self._credits.spending(payer, EXTRA, self.price):
            await self._filters.check([("", words)], in_force, "That reply was not read aloud")
            ogg = await codecs.to_ogg(await self._speech.say(words, voice_of(production.card)))
            if not await self._stage.show_recording(timeline, production.speaker, turn, ogg):
                raise ReplyGone("That reply was changed or taken back, so it was not read aloud.")

    async def deleted(self, message_id: int) -> bool:
        """Whether that message was a recording, whose loss changes no story."""
        async with self._db.read() as tx:
            post = await messages.get(tx, message_id)
        if post is None or not post.recording:
            return False
        async with self._db.write() as tx:
            await messages.forget(tx, [post])
        return True


def words_of(timeline: Timeline, turn: Turn) -> str:
    return speakable(turn.text, narrate=timeline.settings.actions == "narrate")
