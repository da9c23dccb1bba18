from bot.domain.safety.ratings import Consent
from bot.store.db.interface import Reader, Writer


async def get(tx: Reader, user_id: int) -> Consent:
    row = await tx.one(
        "SELECT adult, ceiling, minor_until, break_minutes FROM consents WHERE user_id = ?", user_id
    )
    return Consent(bool(row[0]), row[1], row[2], row[3]) if row else Consent()


async def save(tx: Writer, user_id: int, consent: Consent) -> None:
    """`minor_until` only ever grows, whatever another process has written meanwhile."""
    await tx.run(
        """INSERT INTO consents (user_id, adult, ceiling, minor_until, break_minutes)
           VALUES (?, ?, ?, ?, ?) ON CONFLICT (user_id) DO UPDATE
           SET adult = excluded.adult, ceiling = excluded.ceiling,
               break_minutes = excluded.break_minutes,
               minor_until = CASE WHEN excluded.minor_until > consents.minor_until
                             THEN excluded.minor_until ELSE consents.minor_until END""",
        *(user_id, int(consent.adult), consent.ceiling, consent.minor_until, consent.break_minutes),
    )


async def welcomed(tx: Reader, user_id: int) -> bool:
    return bool(await tx.value("SELECT welcomed FROM consents WHERE user_id = ?", user_id))


async def mark_welcomed(tx: Writer, user_id: int) -> bool:
    """Whether this was the first time."""
    return (
        await tx.run(
            """INSERT INTO consents (user_id, welcomed) VALUES (?, 1)
           ON CONFLICT (user_id) DO UPDATE SET welcomed = 1 WHERE consents.welcomed = 0""",
            user_id,
        )
        > 0
    )


async def may_be_heard(tx: Reader, user_id: int) -> bool:
    return bool(await tx.value("SELECT may_be_heard FROM consents WHERE user_id = ?", user_id))


async def set_may_be_heard(tx: Writer, user_id: int, agreed: bool) -> None:
    await tx.run(
        """INSERT INTO consents (user_id, may_be_heard) VALUES (?, ?)
           ON CONFLICT (user_id) DO UPDATE SET may_be_heard = excluded.may_be_heard""",
        *(user_id, int(agreed)),
    )


async def hold_untold(tx: Reader, user_id: int) -> bool:
    return bool(await tx.value("SELECT hold_untold FROM consents WHERE user_id = ?", user_id))


async def set_hold_untold(tx: Writer, user_id: int, untold: bool) -> None:
    await tx.run("UPDATE consents SET hold_untold = ? WHERE user_id = ?", int(untold), user_id)


async def lift_hold(tx: Writer, user_id: int, now: float) -> bool:
    """Whether there was one."""
    return bool(
        await tx.run(
            """UPDATE consents SET minor_until = 0, hold_untold = 0
               WHERE user_id = ? AND minor_until > ?""",
            *(user_id, now),
        )
    )
