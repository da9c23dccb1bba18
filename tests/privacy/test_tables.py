import stat

from bot.engine.privacy.policy import policy
from bot.settings import Settings
from bot.store import personal_data
from bot.store.db.open import FILE_NAME, open_database


async def test_every_table_is_classified_for_export_and_erasure(data_dir):
    async with open_database(data_dir / FILE_NAME) as db, db.read() as tx:
        names = await tx.all("SELECT name FROM sqlite_master WHERE type = 'table'")
        columns = {n: {c[1] for c in await tx.all(f"PRAGMA table_info({n})")} for (n,) in names}
    classes = [
        *personal_data.ERASED,
        *personal_data.REWRITTEN,
        *personal_data.KEPT,
        *personal_data.IMPERSONAL,
    ]
    assert sorted(classes) == sorted(columns)
    personal = {table for table in columns if columns[table] & personal_data.NAME_A_USER}
    assert personal <= personal_data.EXPORTED.keys() | personal_data.IN_STORIES
    assert not personal & personal_data.IMPERSONAL
    assert set(personal_data.OF_REALM) == {table for table in columns if "realm" in columns[table]}


async def test_a_folder_that_already_existed_is_closed_to_others(data_dir):
    old, unrelated = data_dir / "index" / "1" / "vectors", data_dir / "notes.txt"
    old.parent.mkdir(parents=True)
    for path in (old, unrelated, data_dir / FILE_NAME):
        path.touch()
        path.chmod(0o644)
    data_dir.chmod(0o755)
    async with open_database(data_dir / FILE_NAME) as db:
        await db.clear_deleted()
        for path in (
            data_dir,
            old,
            old.parent,
            data_dir / FILE_NAME,
            data_dir / f"{FILE_NAME}-wal",
        ):
            assert not path.stat().st_mode & 0o077, path
    assert stat.S_IMODE(unrelated.stat().st_mode) == 0o644


def test_the_policy_follows_the_settings_and_shows_no_secret():
    local = policy(Settings())
    assert "no model provider" in local and "Until you delete" in local and "30 days" in local
    text = policy(
        Settings(
            openai_base_url="https://me:SE/CRET@chat.example/v1?key=SECRET",
            openai_api_key="SECRET",
            embedding_base_url="https://embed.example/SECRET",
            moderation_base_url="https://check.example",
            voice=True,
            transcription_base_url="https://hear.example/SECRET",
            speech_base_url="https://say.example",
            retention_days=90,
            operator_contact="ask@host.example",
        )
    )
    shown = ("chat.example", "embed.example", "check.example", "90 days", "ask@host.example")
    shown += ("hear.example", "say.example", "Sound is never stored")
    assert all(each in text for each in shown) and "CRET" not in text and len(text) < 4096
