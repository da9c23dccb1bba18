"""/picture, which writes a file."""

import asyncio

from bot.cli.play.session import PLACE, Command, Session
from bot.cli.play.stories import save_export
from bot.domain.budgets_credits import credits_told
from bot.engine.images.generate_landing import EXTRA
from bot.engine.transfer.export import Export


async def _picture(session: Session, wish: str) -> None:
    engine, actor = session.engine, session.actor
    if not engine.images.configured:
        portrait = await engine.portraits.at(actor, PLACE.id, wish)
        session.note(portrait.told)
        if portrait.png:
            await _write(session, Export("portrait.png", portrait.png))
        return
    if caveat := await engine.illustrator.preview(actor, PLACE.id, wish):
        session.note(caveat)
    if price := engine.illustrator.price:
        quote = await engine.credits.quote(actor, EXTRA, price)
        session.note(f"This costs {credits_told(price)}, and you have {quote.balance:,}.")
        if not await session.confirm("Draw it? If it fails, you pay nothing."):
            return
    with session.status("Drawing this moment") as on_progress:
        drawing = await engine.illustrator.draw(actor, PLACE.id, wish, on_progress)
    await _write(session, Export("picture.jpg", drawing.jpeg))


async def _write(session: Session, file: Export) -> None:
    session.note(f"Wrote {await asyncio.to_thread(save_export, file, '')}")


COMMANDS = [Command("picture", "[PROMPT]", "Draw this moment into a file", _picture)]
