"""What each table holds about a person, and what export and erasure do with it.

Every table must be named here; a test fails for one that is not. Each `?` is the user's id.
"""

from collections.abc import Mapping
from typing import Any

from bot.store.db.interface import Reader, Writer

# Deleted, or stripped of the user, by one statement.
ERASED: Mapping[str, str] = {
    "drafts": "DELETE FROM drafts WHERE author_id = ?",
    "inbox": "DELETE FROM inbox WHERE author_id = ?",
    "versions": "UPDATE versions SET published_by = NULL WHERE published_by = ?",
    "reports": "UPDATE reports SET reason = '' WHERE user_id = ?",
    "credit_entries": "DELETE FROM credit_entries WHERE user_id = ? AND held = 0",
    "rework": "UPDATE rework SET user_id = 0 WHERE user_id = ?",
    "seats": "DELETE FROM seats WHERE user_id = ? AND standing <> 'declined'",  # a removal stands
    **{
        table: f"DELETE FROM {table} WHERE user_id = ?"
        for table in (
            *("personas", "memories", "dismissals", "memory_modes", "memory_consents"),
            *("budget_roles", "report_quotes", "editors", "read_aloud_payers"),
            *("turn_payers", "age_questions", "preferences", "own_keys", "reactions"),
            *("writing_first", "first_messages", "share_requests"),
        )
    },
}
# Rewritten by `erasure`, or deleted with the story or the row that they hang on.
REWRITTEN = frozenset(
    {
        *("stories", "turns", "setups", "timelines", "checkpoints"),
        *("first_states", "chronicles", "summaries", "index_entries", "index_blocks", "drawings"),
        *("tellings", "memory_cues", "inbox_pictures", "entries", "pictures"),
        *("consents", "spending", "version_pictures", "draft_pictures"),
    }
)
# Erasing must not lift these. They hold none of the user's words.
KEPT = frozenset(
    {
        *("optouts", "blocks", "audit", "report_decisions", "credit_balances", "notices"),
        *("erasures", "imports", "stops"),
    }
)
IMPERSONAL = frozenset(
    {
        *("index_collections", "index_multilingual", "reported_turns"),
        *("migrations", "shelf", "realms", "listings", "budget_rules", "index_edition"),
        *("path", "posts", "shown_pictures", "unrecallable", "departures", "purges", "transcripts"),
        *("presets", "reminder_posts"),
    }
)

# Those with a `realm` column, in an order in which their rows can be deleted.
OF_REALM = (
    *("timelines", "stories", "memories", "dismissals", "memory_modes", "personas", "drafts"),
    *("listings", "versions", "entries", "realms", "reports", "blocks", "audit"),
    *("budget_rules", "budget_roles", "credit_balances", "credit_entries", "spending"),
    *("departures", "imports", "presets", "preferences", "own_keys", "share_requests"),
)
NAME_A_USER = frozenset(
    {"user_id", "author_id", "owner_id", "saved_by", "published_by", "accused_id"}
)

_OWN_VERSIONS = "entries.id = versions.entry_id AND owner_id = published_by"
_AUTHORED = "(personal = 1 OR entry_id IS NULL)"  # any other draft holds somebody else's card

# Stories are exported one by one, with the tables that hang on them.
IN_STORIES = frozenset({"turns", "setups", "chronicles", "summaries", "first_states"})
# Other people's words, such as the reason for a block, are left out.
EXPORTED: Mapping[str, str] = {
    "timelines": """SELECT id, story_id, realm, title, place_id, settings, played_at
                    FROM timelines WHERE owner_id = ?""",
    "tellings": """SELECT tellings.* FROM tellings JOIN memories ON memories.id = memory_id
                   WHERE user_id = ?""",
    "inbox": "SELECT * FROM inbox WHERE author_id = ?",
    "checkpoints": "SELECT story_id, turn_id, name, saved_at FROM checkpoints WHERE saved_by = ?",
    "entries": "SELECT * FROM entries WHERE owner_id = ?",
    "versions": f"""SELECT versions.realm, entry_id, name, published_at,
                           CASE WHEN owner_id IS NOT NULL THEN definition END AS definition
                    FROM versions LEFT JOIN entries ON {_OWN_VERSIONS} WHERE published_by = ?""",
    "drafts": f"""SELECT id, realm, name, CASE WHEN {_AUTHORED} THEN definition END AS definition
                  FROM drafts WHERE author_id = ?""",
    "own_keys": "SELECT realm, provider, model FROM own_keys WHERE user_id = ?",
    "share_requests": "SELECT realm, entry_id, at, outcome FROM share_requests WHERE user_id = ?",
    "blocks": "SELECT realm, at FROM blocks WHERE user_id = ?",
    "audit": """SELECT realm, at, action, CASE WHEN user_id = ? THEN subject END AS your_action_on
                FROM audit WHERE user_id = ? OR subject LIKE '%<@' || CAST(? AS BIGINT) || '>%'""",
    "reports": """SELECT id, realm, at, place_id, message_id,
                         CASE WHEN user_id = ? THEN reason END AS your_reason
                  FROM reports WHERE user_id = ? OR accused_id = ?""",
    **{
        table: f"SELECT * FROM {table} WHERE user_id = ?"
        for table in (
            *("personas", "seats", "memories", "dismissals", "memory_modes", "memory_consents"),
            *("consents", "optouts", "spending", "budget_roles", "credit_balances"),
            *("credit_entries", "report_quotes", "report_decisions", "editors"),
            *("read_aloud_payers", "turn_payers", "rework", "age_questions", "stops"),
            *("erasures", "imports", "preferences", "reactions"),
            *("writing_first", "first_messages"),
        )
    },
}

# For each kind of picture: its ids, and the bytes for one id.
_PICTURES: Mapping[str, tuple[str, str]] = {
    "posted-{}.jpg": (
        """SELECT DISTINCT attachment_id FROM inbox_pictures JOIN inbox USING (message_id)
           WHERE author_id = ?""",
        "SELECT jpeg FROM inbox_pictures WHERE attachment_id = ?",
    ),
    "drawn-{}.jpg": (
        "SELECT turn_id FROM drawings JOIN turns ON turns.id = turn_id WHERE author_id = ?",
        "SELECT jpeg FROM drawings WHERE turn_id = ?",
    ),
    "character-{}.png": (
        f"""SELECT DISTINCT picture FROM versions JOIN entries ON {_OWN_VERSIONS}
            WHERE owner_id = ? AND picture IS NOT NULL""",
        "SELECT png FROM pictures WHERE hash = ?",
    ),
    "gallery-{}.png": (
        f"""SELECT DISTINCT version_pictures.picture FROM versions JOIN entries ON {_OWN_VERSIONS}
            JOIN version_pictures ON version_id = versions.id WHERE owner_id = ?""",
        "SELECT png FROM pictures WHERE hash = ?",
    ),
    "draft-gallery-{}.png": (
        f"""SELECT DISTINCT hash FROM drafts JOIN draft_pictures ON draft_id = drafts.id
            WHERE author_id = ? AND {_AUTHORED}""",
        "SELECT png FROM draft_pictures WHERE hash = ? LIMIT 1",
    ),
    "draft-{}.png": (
        f"SELECT id FROM drafts WHERE author_id = ? AND {_AUTHORED} AND png IS NOT NULL",
        "SELECT png FROM drafts WHERE id = ?",
    ),
}


async def rows_of(tx: Reader, table: str, user_id: int) -> list[dict[str, Any]]:
    sql = EXPORTED[table]
    rows: Any = await tx.all(sql, *[user_id] * sql.count("?"))
    return [dict(row) for row in rows]


def has_words(table: str) -> bool:
    """Whether a row that names a user there may hold, or lead to, something to erase."""
    return table not in KEPT and table != "spending"


async def hold_anything(tx: Reader, user_id: int) -> bool:
    """Outside stories."""
    for table, sql in EXPORTED.items():
        if has_words(table) and await tx.one(f"{sql} LIMIT 1", *[user_id] * sql.count("?")):
            return True
    return False


async def pictures_of(tx: Reader, user_id: int) -> list[tuple[str, int | str]]:
    """Each one's file name, with `{}` for its id, and that id."""
    return [
        (kind, row[0]) for kind, (sql, _) in _PICTURES.items() for row in await tx.all(sql, user_id)
    ]


async def picture(tx: Reader, kind: str, picture_id: int | str) -> bytes | None:
    data: bytes | None = await tx.value(_PICTURES[kind][1], picture_id)
    return data


async def erase_rows(tx: Writer, user_id: int) -> None:
    for statement in ERASED.values():
        await tx.run(statement, user_id)
