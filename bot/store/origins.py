"""What is remembered of the file that a version was installed from."""

from collections.abc import Collection
from dataclasses import dataclass

from bot.domain.realms import SHARED, Realm
from bot.store.db.interface import Reader, Writer


@dataclass(frozen=True)
class Origin:
    name: str  # the key of the name in the file, whatever the catalogue calls it
    digest: str
    marks: Collection[str]  # of the parts that it gave


async def record(tx: Writer, version_id: int, origin: Origin) -> None:
    await tx.run(
        "UPDATE versions SET file_name = ?, file_digest = ?, file_marks = ? WHERE id = ?",
        *(origin.name, origin.digest, " ".join(sorted(origin.marks)), version_id),
    )


async def of_entry(tx: Reader, realm: Realm, entry_id: int) -> dict[int, Origin]:
    """By version, oldest first."""
    rows = await tx.all(
        """SELECT id, file_name, file_digest, file_marks FROM versions
           WHERE entry_id = ? AND realm IN (?, ?) AND file_name IS NOT NULL ORDER BY id""",
        *(entry_id, realm, SHARED),
    )
    return {row[0]: Origin(row[1], row[2], row[3].split()) for row in rows}


async def entries_named(tx: Reader, realm: Realm, name: str) -> set[int]:
    rows = await tx.all(
        "SELECT entry_id FROM versions WHERE file_name = ? AND realm IN (?, ?)", name, realm, SHARED
    )
    return {row[0] for row in rows}
