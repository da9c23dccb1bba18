"""Reading and correcting what the story keeps track of."""

from collections.abc import Sequence

from bot.cli.play.session import PLACE, Command, Session
from bot.domain.state_edits import FIELDS, RELATIONSHIP_FIELDS, field_named
from bot.domain.state_relationships import MEASURES
from bot.errors import Refusal

BARS = "▁▂▃▄▅▆▇█"


async def _catch_up(session: Session) -> None:
    """A person can ask again in a moment, but a script cannot."""
    if not session.interactive:
        await session.engine.chronicler.settled()


def _sparkline(values: Sequence[int]) -> str:
    return "".join(BARS[value * len(BARS) // 101] for value in values)


async def _status(session: Session, character: str) -> None:
    await _catch_up(session)
    report = await session.engine.status.report(session.actor, PLACE.id, character)
    lines: list[str] = []
    for each, bond in report.bonds:
        details = [bond.standing, bond.values_told]
        if not lines and len(report.course) > 1:
            details += [
                f"{measure:8}{_sparkline([then.measures[measure] for then in report.course])}"
                for measure in MEASURES
            ]
        details += [f"- {reason.told}" for reason in reversed(bond.reasons)]
        lines += [f"{each.name} & {report.player.name}", *(f"  {line}" for line in details)]
    for label, texts in report.world.items():
        several = [f"{label}:", *(f"  - {text}" for text in texts)]
        lines += several if len(texts) > 1 else [f"{label}: {texts[0]}"]
    session.note("\n".join([*lines, report.advice]))


async def _set(session: Session, rest: str) -> None:
    words = rest.split()
    label = next(
        (f for f in FIELDS if [w.lower() for w in words[: f.count(" ") + 1]] == f.split()), ""
    )
    field = field_named(label or words[0])
    value, character = " ".join(words[label.count(" ") + 1 :]), ""
    if not value:
        raise Refusal("Write it as /story set FIELD VALUE, such as /story set location the pier")
    if field in RELATIONSHIP_FIELDS:
        value, _, character = value.partition("|")
    status = session.engine.status
    session.note(await status.set(session.actor, PLACE.id, field, value, character.strip()))


async def _recap(session: Session, _: str) -> None:
    await _catch_up(session)
    timeline = await session.engine.stories.here(session.actor, PLACE.id)
    lines = await session.engine.recaps.of(timeline)
    session.note("\n".join(f"- {line}" for line in lines) or "Nothing has happened yet.")


COMMANDS = [
    Command("story status", "[CHARACTER]", "See your relationship, and the world", _status),
    Command("story set", "FIELD VALUE [| CHARACTER]", f"Correct: {', '.join(FIELDS)}", _set),
    Command("story recap", "", "Read the story so far", _recap),
]
