import time

from bot.domain.setups import Persona, Seat, Standing
from bot.domain.timelines import Timeline
from bot.store.db.interface import Reader, Writer


async def _select(tx: Reader, condition: str, *values: object) -> list[Seat]:
    rows = await tx.all(
        f"SELECT user_id, standing, persona, since FROM seats WHERE {condition} ORDER BY since",
        *values,
    )
    return [
        Seat(
            row[0],
            Standing(row[1]),
            Persona.model_validate_json(row[2]) if row[2] else None,
            row[3],
        )
        for row in rows
    ]


async def seated(tx: Reader, timeline_id: int) -> list[Seat]:
    """The longest seated comes first."""
    return await _select(tx, "timeline_id = ? AND standing = 'seated'", timeline_id)


async def removed(tx: Reader, timeline_id: int) -> list[int]:
    found = await _select(tx, "timeline_id = ? AND standing = 'declined'", timeline_id)
    return [each.user_id for each in found]


async def get(tx: Reader, timeline_id: int, user_id: int) -> Seat | None:
    return next(
        iter(await _select(tx, "timeline_id = ? AND user_id = ?", timeline_id, user_id)), None
    )


async def known(tx: Reader, timeline_id: int) -> set[int]:
    """Everyone who has played in it, been invited to it or written beside it."""
    return {each.user_id for each in await _select(tx, "timeline_id = ?", timeline_id)}


async def has_been_near(tx: Reader, timeline_id: int, user_id: int) -> bool:
    """Whether they have asked, been invited or played. Opting out leaves only their posts."""
    return bool(
        await tx.value(
            """SELECT 1 FROM seats WHERE timeline_id = ? AND user_id = ?
               UNION ALL SELECT 1 FROM inbox WHERE timeline_id = ? AND author_id = ? LIMIT 1""",
            *(timeline_id, user_id) * 2,
        )
    )


async def plays(tx: Reader, timeline: Timeline, user_id: int) -> bool:
    if user_id == timeline.owner_id:
        return True
    seat = await get(tx, timeline.id, user_id)
    return seat is not None and seat.standing is Standing.SEATED


async def save(
    tx: Writer, timeline_id: int, user_id: int, standing: Standing, persona: Persona | None = None
) -> None:
    await tx.run(
        """INSERT INTO seats (timeline_id, user_id, standing, persona, since)
           VALUES (?, ?, ?, ?, ?) ON CONFLICT (timeline_id, user_id) DO UPDATE
           SET standing = excluded.standing, persona = excluded.persona, since = excluded.since""",
        *(
            timeline_id,
            user_id,
            standing.value,
            persona.to_json() if persona else None,
            time.time(),
        ),
    )
