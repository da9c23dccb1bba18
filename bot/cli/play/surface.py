"""The engine's surface, in the terminal. The story goes to stdout; trouble goes to stderr."""

import asyncio
import re
import sys
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text

from bot.domain.memories import Offer
from bot.domain.pieces import pieces_of, typing_seconds
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import Drawing, Turn
from bot.engine.surface import ShownTurn, Speaker, StreamingReply
from bot.errors import DeliveryError, GreenroomError

NO_SOUND = "The terminal plays no sound. Recordings are for stories in Discord."
_ESCAPED = re.compile(r"\\([\\*_|~`<>#\[\]-])")  # for Discord's Markdown
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    """A card or a model must not be able to send the terminal escape codes."""
    return _CONTROL.sub("", text)


def complain(error: GreenroomError, advice: str = "") -> None:
    parts = (str(error), getattr(error, "remedy", ""), advice)
    print(harmless(" ".join(filter(None, parts))), file=sys.stderr)


def _speech(name: str, text: str) -> Text:
    body = Text(_ESCAPED.sub(r"\1", harmless(text)))
    body.highlight_regex(r"\*[^*]+\*", "italic")
    return Text.assemble((f"{harmless(name)}: ", "bold cyan"), body)


class _StreamingReply:
    def __init__(self, surface: "TerminalSurface", speaker: Speaker, live: Live | None) -> None:
        self._surface = surface
        self._speaker = speaker
        self._live = live
        self.shown = False

    def update(self, text: str) -> None:
        if self._live:
            self.shown = True
            self._live.update(_speech(self._speaker.name, text))

    async def finish(self, shown_turn: ShownTurn) -> None:
        if self._live:
            self._live.stop()
        self._surface.print_turn(shown_turn)


class _TextedReply:
    shown = False

    def __init__(self, surface: "TerminalSurface") -> None:
        self._surface = surface

    def update(self, text: str) -> None:
        pass  # a message is seen once it is sent

    async def finish(self, shown_turn: ShownTurn) -> None:
        for number, message in enumerate(self._surface.messages_of(shown_turn)):
            if number and self._surface.console.is_terminal:
                await asyncio.sleep(typing_seconds(message.plain))
            self._surface.print(message)


class TerminalSurface:
    def __init__(self) -> None:
        self.console = Console(highlight=False, markup=False, emoji=False)
        self._latest: tuple[int, str] | None = None

    def note(self, text: str) -> None:
        self.print(Text(harmless(text), "dim"))

    @contextmanager
    def status(self, text: str) -> Iterator[Callable[[str], None]]:
        """A spinner, with the latest news after it."""
        with self.console.status(Text(text)) as status:
            yield lambda news: status.update(Text(harmless(f"{text}: {news}")))

    def print_turn(self, shown_turn: ShownTurn) -> None:
        for message in self.messages_of(shown_turn):
            self.print(message)

    def messages_of(self, shown_turn: ShownTurn) -> list[Text]:
        """It then counts as shown."""
        self._latest = (shown_turn.turn.id, shown_turn.turn.text)
        name, text = shown_turn.speaker.name, shown_turn.turn.text
        if shown_turn.reacts_to:
            return [Text(f"{harmless(name)} reacts with {text}", "dim")]
        take = f" (take {shown_turn.take} of {shown_turn.takes})" if shown_turn.takes > 1 else ""
        pieces = pieces_of(text) if shown_turn.texted else [text]
        return [_speech(name + take, each) for each in pieces]

    @asynccontextmanager
    async def stream_reply(
        self, timeline: Timeline, speaker: Speaker
    ) -> AsyncIterator[StreamingReply]:
        if timeline.settings.is_chat:
            with self.console.status(Text(f"{harmless(speaker.name)} is typing", "dim")):
                yield _TextedReply(self)
            return
        # What has gone down a pipe cannot be taken back, and a first message comes amid typing.
        if not self.console.is_terminal or (timeline.pending and timeline.pending.first_try):
            yield _StreamingReply(self, speaker, None)
            return
        with Live(_speech(speaker.name, "…"), console=self.console, transient=True) as live:
            yield _StreamingReply(self, speaker, live)

    async def age_restricted(self, timeline: Timeline) -> bool:
        return False  # like a DM, it follows the operator's rating

    async def only_read_by(self, timeline: Timeline, user_ids: Collection[int]) -> bool:
        return True

    async def have_left(self, timeline: Timeline, user_ids: Collection[int]) -> set[int]:
        return set()

    async def show_waiting(self, timeline: Timeline, names: Sequence[str], until: float) -> None:
        pass  # it has one player

    async def show(self, timeline: Timeline, shown_turn: ShownTurn) -> None:
        if self._latest != (shown_turn.turn.id, shown_turn.turn.text):
            self.print_turn(shown_turn)

    async def replace(self, timeline: Timeline, old: Turn, shown_turn: ShownTurn) -> None:
        self.print_turn(shown_turn)

    async def strike(self, timeline: Timeline, turns: Sequence[Turn]) -> None:
        pass  # a terminal only scrolls; `tell` marks the cut

    async def require_recordings(self, timeline: Timeline) -> None:
        raise DeliveryError(NO_SOUND)

    async def show_recording(
        self, timeline: Timeline, speaker: Speaker, turn: Turn, ogg: bytes
    ) -> bool:
        raise DeliveryError(NO_SOUND)

    async def require_pictures(self, timeline: Timeline) -> None:
        pass

    async def show_picture(
        self, timeline: Timeline, speaker: Speaker, turn: Turn, drawing: Drawing
    ) -> None:
        self.note(f"[{turn.text}]")

    async def show_cards_picture(
        self, timeline: Timeline, speaker: Speaker, name: str, jpeg: bytes
    ) -> None:
        self.note("[A picture, which a terminal cannot show.]")

    async def remove_pictures(self, timeline: Timeline, *, title_cards: bool = False) -> None:
        pass

    async def tell(
        self, timeline: Timeline, text: str, *, cut: bool = False, aloud: bool = False
    ) -> None:
        if cut:
            self._latest = None
        self.note(f"✂ {text}" if cut else text)

    async def aside(self, timeline: Timeline, question: str, answer: str) -> None:
        self.note(f"Narrator, out of character: {answer}")

    async def announce_whisper(self, timeline: Timeline, whisper: Turn, to: str) -> None:
        pass  # it has one player

    async def offer_memories(self, timeline: Timeline, offer: Offer) -> None:
        self.note(offer.text + (" /memory keep all, or /memory review." if offer.chapter else ""))

    async def fail(self, timeline: Timeline, error: GreenroomError, pending: PendingReply) -> None:
        complain(error, "Nothing you wrote is lost; /retry tries again.")

    def print(self, text: Text) -> None:
        self.console.print(text, end="\n\n", soft_wrap=not self.console.is_terminal)
