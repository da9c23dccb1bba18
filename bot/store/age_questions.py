"""Ages under 18 that may have been a player's own, until the player has said which."""

from bot.store.db.interface import Reader, Writer


async def ask(tx: Writer, user_id: int, story_id: int, age: int) -> bool:
    """False if that has already been asked of this story, so that a flashback can go on."""
    return bool(
        await tx.run(
            """INSERT INTO age_questions (user_id, story_id, age) VALUES (?, ?, ?)
               ON CONFLICT DO NOTHING""",
            *(user_id, story_id, age),
        )
    )


async def open_age(tx: Reader, user_id: int) -> int | None:
    """The youngest that they have yet to answer for."""
    age: int | None = await tx.value(
        "SELECT MIN(age) FROM age_questions WHERE user_id = ? AND answered = 0", user_id
    )
    return age


async def unanswered_by(tx: Reader, story_id: int) -> set[int]:
    sql = "SELECT user_id FROM age_questions WHERE story_id = ? AND answered = 0"
    return {row[0] for row in await tx.all(sql, story_id)}


async def close(tx: Writer, user_id: int) -> bool:
    """Whether any was open."""
    sql = "UPDATE age_questions SET answered = 1 WHERE user_id = ? AND answered = 0"
    return bool(await tx.run(sql, user_id))
