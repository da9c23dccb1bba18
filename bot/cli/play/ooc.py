"""The terminal's commands for speaking out of character."""

from bot.cli.play.session import PLACE, Command, Session
from bot.engine.stories.standing_notes import NO_NOTES, numbered


async def _ooc(session: Session, text: str) -> None:
    if not any(await session.engine.reply.narrator.take(session.actor, PLACE.id, text)):
        session.note("That reads as table talk, so the story is as it was.")


async def _standing(session: Session, text: str) -> None:
    await session.engine.stories.standing_notes.add(session.actor, PLACE.id, text)


async def _notes(session: Session, _: str) -> None:
    notes = await session.engine.stories.standing_notes.in_force(session.actor, PLACE.id)
    session.note("\n".join(numbered(notes)) or f"{NO_NOTES} Add one with /ooc standing.")


async def _remove(session: Session, which: str) -> None:
    await session.engine.stories.standing_notes.remove(session.actor, PLACE.id, which)


COMMANDS = [
    Command("ooc", "TEXT", "Direct the story, or ask the narrator", _ooc),
    Command(
        "ooc standing",
        "TEXT",
        "Add a note that every reply follows; “clear” removes all",
        _standing,
    ),
    Command("notes list", "", "See the standing notes", _notes),
    Command("notes remove", "NOTE", "Remove one, by its number or words; or “all”", _remove),
]
