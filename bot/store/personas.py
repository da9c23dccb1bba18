from bot.domain.realms import Actor
from bot.domain.setups import Persona
from bot.store.db.interface import Reader, Row, Writer


def _from_row(row: Row) -> Persona:
    return Persona(
        id=row["id"],
        name=row["name"],
        description=row["description"],
        boundaries=row["boundaries"],
        appearance=row["appearance"],
        proxy=row["proxy"],
        formerly=row["formerly"],
    )


async def of_user(tx: Reader, actor: Actor) -> list[Persona]:
    rows = await tx.all(
        "SELECT * FROM personas WHERE realm = ? AND user_id = ? AND name <> '' ORDER BY id",
        actor.realm,
        actor.user_id,
    )
    return [_from_row(row) for row in rows]


async def active(tx: Reader, actor: Actor) -> Persona | None:
    row = await tx.one(
        "SELECT * FROM personas WHERE realm = ? AND user_id = ? AND active = 1",
        actor.realm,
        actor.user_id,
    )
    return None if row is None else _from_row(row)


async def get(tx: Reader, persona_id: int) -> Persona | None:
    row = await tx.one("SELECT * FROM personas WHERE id = ? AND name <> ''", persona_id)
    return None if row is None else _from_row(row)


async def save(tx: Writer, actor: Actor, persona: Persona) -> None:
    await tx.run(
        """INSERT INTO personas
               (id, realm, user_id, name, description, boundaries, appearance, proxy, formerly)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
           ON CONFLICT (id) DO UPDATE SET name = excluded.name,
               description = excluded.description, boundaries = excluded.boundaries,
               appearance = excluded.appearance, proxy = excluded.proxy""",
        *(persona.id, actor.realm, actor.user_id),
        *(persona.name, persona.description, persona.boundaries, persona.appearance),
        *(persona.proxy, persona.formerly),
    )


async def activate(tx: Writer, actor: Actor, persona_id: int) -> None:
    await tx.run(
        "UPDATE personas SET active = CASE WHEN id = ? THEN 1 ELSE 0 END "
        "WHERE realm = ? AND user_id = ?",
        *(persona_id, actor.realm, actor.user_id),
    )


async def has_had_one(tx: Reader, actor: Actor) -> bool:
    had = "SELECT 1 FROM personas WHERE realm = ? AND user_id = ? LIMIT 1"
    return bool(await tx.value(had, actor.realm, actor.user_id))


async def delete(tx: Writer, persona_id: int) -> None:
    """A first persona leaves a blank row, so that no later one takes over what was its own."""
    await tx.run("DELETE FROM personas WHERE id = ? AND formerly = ''", persona_id)
    await tx.run(
        """UPDATE personas SET name = '', description = '', boundaries = '', appearance = '',
                               proxy = '', formerly = '', active = 0 WHERE id = ?""",
        persona_id,
    )
