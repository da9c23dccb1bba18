"""What players have decided about their memories. None of it is ever rewound."""

from collections.abc import Iterable, Sequence

from bot.domain.memories import MemoryMode, Owner
from bot.domain.realms import Realm
from bot.domain.timelines import Timeline
from bot.store.db.interface import Reader, Writer, marks


async def mode(tx: Reader, realm: Realm, user_id: int) -> MemoryMode:
    chosen: MemoryMode | None = await tx.value(
        "SELECT mode FROM memory_modes WHERE user_id = ? AND realm = ?", user_id, realm
    )
    return chosen or "ask"


async def set_mode(tx: Writer, realm: Realm, user_id: int, chosen: MemoryMode) -> None:
    await tx.run(
        """INSERT INTO memory_modes VALUES (?, ?, ?)
           ON CONFLICT (user_id, realm) DO UPDATE SET mode = excluded.mode""",
        *(user_id, realm, chosen),
    )


async def consents(tx: Reader, timeline: Timeline, user_id: int) -> bool:
    return timeline.place is not None and bool(
        await tx.value(
            "SELECT 1 FROM memory_consents WHERE timeline_id = ? AND user_id = ? AND audience = ?",
            *(timeline.id, user_id, timeline.place.audience),
        )
    )


async def set_consent(tx: Writer, timeline: Timeline, user_id: int, given: bool) -> None:
    who = (timeline.id, user_id)
    await tx.run("DELETE FROM memory_consents WHERE timeline_id = ? AND user_id = ?", *who)
    if given and timeline.place:
        await tx.run("INSERT INTO memory_consents VALUES (?, ?, ?)", *who, timeline.place.audience)


async def dismiss(tx: Writer, owner: Owner, character_id: int, hashes: Iterable[str]) -> None:
    await tx.run_many(
        "INSERT INTO dismissals VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        [(owner.user_id, owner.realm, owner.persona_id, character_id, each) for each in hashes],
    )


async def is_dismissed(tx: Reader, owner: Owner, character_id: int, hashes: Sequence[str]) -> bool:
    return bool(
        await tx.value(
            f"""SELECT 1 FROM dismissals WHERE user_id = ? AND realm = ? AND persona_id = ?
                AND character_id = ? AND mark IN ({marks(hashes)}) LIMIT 1""",
            *(owner.user_id, owner.realm, owner.persona_id, character_id, *hashes),
        )
    )
