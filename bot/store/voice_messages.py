"""Where voice messages' transcripts stand, and who pays for replies to be read aloud."""

from dataclasses import dataclass

from bot.store.db.interface import Reader, Writer


@dataclass(frozen=True)
class Agreement:
    user_id: int
    price: int  # of each recording


async def agreement(tx: Reader, timeline_id: int) -> Agreement | None:
    row = await tx.one(
        "SELECT user_id, price FROM read_aloud_payers WHERE timeline_id = ?", timeline_id
    )
    return None if row is None else Agreement(row[0], row[1])


async def agree(tx: Writer, timeline_id: int, agreed: Agreement) -> None:
    await tx.run(
        """INSERT INTO read_aloud_payers (timeline_id, user_id, price)
           VALUES (?, ?, ?) ON CONFLICT (timeline_id)
           DO UPDATE SET user_id = excluded.user_id, price = excluded.price""",
        *(timeline_id, agreed.user_id, agreed.price),
    )


async def transcript(tx: Reader, voice_message_id: int) -> list[int]:
    rows = await tx.all(
        "SELECT message_id FROM transcripts WHERE voice_message_id = ?", voice_message_id
    )
    return [row[0] for row in rows]


async def add_transcript(tx: Writer, voice_message_id: int, message_id: int) -> None:
    await tx.run(
        """INSERT INTO transcripts (message_id, timeline_id, voice_message_id, place_id)
           SELECT CAST(? AS BIGINT), timeline_id, message_id, place_id
           FROM inbox JOIN timelines ON timelines.id = timeline_id WHERE message_id = ?""",
        *(message_id, voice_message_id),
    )


async def transcripts_of(tx: Reader, user_id: int) -> list[tuple[int, int]]:
    """The place and message of each that shows what the user said."""
    rows = await tx.all(
        """SELECT COALESCE(transcripts.place_id, timelines.place_id), transcripts.message_id
           FROM transcripts JOIN inbox ON inbox.message_id = voice_message_id
           JOIN timelines ON timelines.id = transcripts.timeline_id WHERE author_id = ?""",
        user_id,
    )
    return [(row[0], row[1]) for row in rows if row[0] is not None]


async def forget_transcript(tx: Writer, voice_message_id: int) -> None:
    await tx.run("DELETE FROM transcripts WHERE voice_message_id = ?", voice_message_id)
