"""Characters that are being written. Every query is confined to one author in one realm."""

import hashlib
from dataclasses import dataclass

from bot.domain.cards import REFERENCE, Gallery
from bot.domain.realms import Actor
from bot.store.db.interface import Reader, Row, Writer

_HEAD = "id, personal, entry_id, base_version_id, edited, name"
_OWN = "FROM drafts WHERE realm = ? AND author_id = ?"
_PICTURES = "FROM draft_pictures WHERE draft_id = ?"
_CANDIDATE = "candidate:"  # and then its id. No version has this role
_IS_CANDIDATE = f"role LIKE '{_CANDIDATE}%'"


@dataclass(frozen=True)
class DraftHead:
    id: int
    personal: bool
    entry_id: int | None
    base_version_id: int | None
    edited: bool
    name: str


def _head(row: Row) -> DraftHead:
    return DraftHead(row[0], bool(row[1]), row[2], row[3], bool(row[4]), row[5])


async def heads(tx: Reader, actor: Actor, personal: bool) -> list[DraftHead]:
    """Newest first."""
    rows = await tx.all(
        f"SELECT {_HEAD} {_OWN} AND personal = ? ORDER BY id DESC",
        *(actor.realm, actor.user_id, int(personal)),
    )
    return [_head(row) for row in rows]


async def get(
    tx: Reader, actor: Actor, draft_id: int
) -> tuple[DraftHead, str, bytes | None] | None:
    """With its definition as JSON, and its picture."""
    row = await tx.one(
        f"SELECT {_HEAD}, definition, png {_OWN} AND id = ?", actor.realm, actor.user_id, draft_id
    )
    return None if row is None else (_head(row), row["definition"], row["png"])


async def add(
    tx: Writer, actor: Actor, head: DraftHead, definition: str, png: bytes | None
) -> None:
    """It begins with the gallery of the version that it is based on."""
    await tx.run(
        """INSERT INTO drafts (id, realm, author_id, personal, entry_id, base_version_id, edited,
               name, definition, png)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        *(head.id, actor.realm, actor.user_id, int(head.personal), head.entry_id),
        *(head.base_version_id, int(head.edited), head.name, definition, png),
    )
    await tx.run(
        """INSERT INTO draft_pictures (draft_id, role, hash, png)
           SELECT drafts.id, role, hash, pictures.png FROM drafts
           JOIN version_pictures ON version_id = base_version_id
           JOIN pictures ON hash = picture WHERE drafts.id = ?""",
        head.id,
    )


async def gallery(tx: Reader, draft_id: int) -> Gallery:
    rows = await tx.all(f"SELECT role, png {_PICTURES} AND NOT {_IS_CANDIDATE}", draft_id)
    return {row[0]: row[1] for row in rows}


async def roles(tx: Reader, draft_id: int) -> list[str]:
    return [row[0] for row in await tx.all(f"SELECT role {_PICTURES} ORDER BY role", draft_id)]


async def reference(tx: Reader, draft_id: int) -> bytes | None:
    png: bytes | None = await tx.value(f"SELECT png {_PICTURES} AND role = ?", draft_id, REFERENCE)
    return png


async def save_reference(tx: Writer, draft_id: int, png: bytes | None) -> None:
    await _put(tx, draft_id, REFERENCE, png)


async def candidates(tx: Reader, draft_id: int) -> dict[int, bytes]:
    """By id, oldest first."""
    rows = await tx.all(f"SELECT role, png {_PICTURES} AND {_IS_CANDIDATE}", draft_id)
    return dict(sorted((int(row[0].removeprefix(_CANDIDATE)), row[1]) for row in rows))


async def save_candidate(tx: Writer, draft_id: int, candidate_id: int, png: bytes | None) -> None:
    await _put(tx, draft_id, f"{_CANDIDATE}{candidate_id}", png)


async def _put(tx: Writer, draft_id: int, role: str, png: bytes | None) -> None:
    """None removes the picture."""
    await tx.run("UPDATE drafts SET edited = 1 WHERE id = ?", draft_id)
    await tx.run(f"DELETE {_PICTURES} AND role = ?", draft_id, role)
    if png:
        await tx.run(
            "INSERT INTO draft_pictures (draft_id, role, hash, png) VALUES (?, ?, ?, ?)",
            *(draft_id, role, hashlib.sha256(png).hexdigest(), png),
        )


async def save_text(tx: Writer, draft_id: int, name: str, definition: str) -> None:
    await tx.run(
        "UPDATE drafts SET edited = 1, name = ?, definition = ? WHERE id = ?",
        *(name, definition, draft_id),
    )


async def save_picture(tx: Writer, draft_id: int, png: bytes) -> None:
    await tx.run("UPDATE drafts SET edited = 1, png = ? WHERE id = ?", png, draft_id)


async def delete(tx: Writer, actor: Actor, draft_id: int) -> None:
    await tx.run(f"DELETE {_OWN} AND id = ?", actor.realm, actor.user_id, draft_id)
