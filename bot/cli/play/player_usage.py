"""What the terminal's stories have used of the model."""

from bot.cli.play.session import Command, Session


async def _usage(session: Session, _: str) -> None:
    allowances = session.engine.allowances
    for standing in (await allowances.usage(session.actor)).values():
        session.note("\n".join(standing.told(allowances.currency)))


COMMANDS = (Command("usage", "", "Tokens and money used today and this month", _usage),)
