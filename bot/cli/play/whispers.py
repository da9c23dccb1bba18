"""The terminal's commands for whispering to one character."""

from bot.cli.play.session import PLACE, Command, Session
from bot.engine.stories.whispers import Exchange, Whispered
from bot.errors import Refusal


def _told(each: Whispered) -> str:
    return f"{each.turn.speaker} whispers to {each.to}: {each.turn.text}"


def show(session: Session, exchange: Exchange) -> None:
    session.note("\n".join([*map(_told, filter(None, [exchange.reply])), *exchange.notes]))


async def _whisper(session: Session, rest: str) -> None:
    to, divided, text = rest.partition("|")
    if not divided:
        raise Refusal("Say who is to hear it: /whisper CHARACTER | TEXT")
    show(session, await session.engine.stories.whispers.whisper(session.actor, PLACE.id, to, text))


async def _all(session: Session, _: str) -> None:
    found = await session.engine.stories.whispers.all(session.actor, PLACE.id)
    session.note("\n".join(map(_told, found)) or "You have no whispers in this story.")


COMMANDS = [
    Command("whisper", "CHARACTER | TEXT", "Say something that only they hear", _whisper),
    Command("whispers", "", "Read your whispers, and the answers", _all),
]
