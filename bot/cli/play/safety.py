from bot.cli.play.session import Command, Session
from bot.domain.safety.ratings import RATINGS
from bot.errors import Refusal

USAGE = "[adult yes|no] or [ceiling general|mature|adult] or [breaks MINUTES]"


async def _safety(session: Session, rest: str) -> None:
    care, actor = session.engine.care, session.actor
    match rest.lower().split():
        case []:
            chosen = await care.choose(actor)
        case ["adult", "yes" | "no" as answer]:
            chosen = await care.choose(actor, adult=answer == "yes")
        case ["ceiling", typed] if typed in RATINGS:
            chosen = await care.choose(actor, ceiling=next(r for r in RATINGS if r == typed))
        case ["breaks", minutes] if minutes.isdecimal() and len(minutes) < 6:
            chosen = await care.choose(actor, break_minutes=int(minutes))
        case _:
            raise Refusal(f"Write it as /safety {USAGE}")
    chosen["A new story"] = (await session.engine.ratings.of_actor(actor)).described
    session.note("\n".join(f"{name}: {value}" for name, value in chosen.items()))


COMMANDS = [Command("safety", USAGE, "Your age, your highest rating and break reminders", _safety)]
