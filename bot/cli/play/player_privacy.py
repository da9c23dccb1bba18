import asyncio

from bot.cli.play.session import Command, Session
from bot.cli.play.stories import save_export
from bot.engine.privacy import erase
from bot.engine.privacy.policy import policy


async def _policy(session: Session, _: str) -> None:
    session.note(policy(session.engine.settings).replace("**", ""))


async def _export(session: Session, name: str) -> None:
    (file,) = (await session.engine.exporting.export(session.actor.user_id)).files
    session.note(f"Wrote {await asyncio.to_thread(save_export, file, name)}")


async def _erase(session: Session, _: str) -> None:
    if await session.confirm(erase.QUESTION):
        session.note((await session.engine.erasing.erase(session.actor.user_id)).told)


COMMANDS = [
    Command("privacy policy", "", "What is stored, and who sees it", _policy),
    Command("privacy export", "[FILE]", "Write all that is held about you to a zip", _export),
    Command("privacy erase", "", "Erase all your stories, personas and memories", _erase),
]
