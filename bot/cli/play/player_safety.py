from bot.cli.play.session import Command, Session
from bot.domain.safety.ratings import RATINGS
from bot.errors import Refusal

USAGE = "[adult yes|no] or [ceiling general|mature|adult] or [breaks MINUTES] or [under18 yes|no]"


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
        case ["under18", "yes" | "no" as answer]:
            session.note(await care.ages.answer(actor, under_18=answer == "yes"))
            return
        case _:
            raise Refusal(f"Write it as /safety {USAGE}")
    chosen["A new story"] = (await session.engine.ratings.of_actor(actor)).described
    session.note("\n".join(f"{name}: {value}" for name, value in chosen.items()))
    if notice := await care.ages.notice(actor.user_id):
        how = " Answer with /safety under18 yes, or /safety under18 no." if notice.asks else ""
        session.note(notice.text + how)


COMMANDS = [Command("safety", USAGE, "Your age, your highest rating and break reminders", _safety)]
