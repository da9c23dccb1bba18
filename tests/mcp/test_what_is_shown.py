import sqlite3
from contextlib import asynccontextmanager, closing

import pytest
from mcp import Client, MCPError
from pydantic import SecretStr

from bot.domain.cards import Card
from bot.domain.realms import TERMINAL, Actor, RealmSettings, dm_realm, server_realm
from bot.engine.authoring.publishing import Author
from bot.errors import StorageError
from bot.mcp.library import open_library
from bot.mcp.server import make_server
from bot.settings import Settings
from bot.store import catalogue, privacy, realms
from bot.store.db import migrate
from bot.store.db.open import FILE_NAME, open_database, open_read_only
from tests.cogs.conftest import server  # noqa: F401
from tests.mcp.clients import call, card, names, over_stdio, refusal
from tests.recall.embeddings_server import embeddings_server


@asynccontextmanager
async def connected(**settings):
    async with embeddings_server() as embeddings:
        settings = Settings(embedding_base_url=embeddings.url, **settings)
        async with open_library(settings) as library, Client(make_server(library)) as client:
            yield client


async def shared(client):
    found = await call(client, "search_characters", limit=50)
    return {each["name"]: each["id"] for each in found["results"] if each["source"] == "server"}


async def test_beside_a_live_bot_it_follows_what_a_server_shares(server, tmp_path):  # noqa: F811
    engine, realm = server.engine, server_realm(server.guild.id)
    admin = Actor(realm, server.admin.id, "Admin", manages_realm=True)

    async def install(name, actor=admin, personal=False, **fields):
        author, data = Author(actor, personal), card(name, **fields)
        await engine.authoring.installer.install(author, "character", data, "card.json")

    async def as_admin(command, **options):
        return (await server.admin.command(server.channel, command, **options)).text

    await as_admin("admin settings", member_characters=True)
    await install("Pell", description="Mends nets.")
    await install("Mine", Actor(realm, server.bob.id, "Bob"), personal=True)
    await install("Neighbour", Actor(server_realm(7), 1, "Other", manages_realm=True))
    for private in (dm_realm(1), TERMINAL):
        owner = Actor(private, 1, "Owner", manages_realm=True)
        await install("Private", owner)
        await engine.server_settings.change(owner, share_over_mcp=True)

    env = {"GREENROOM_DATA_DIR": str(server.settings.data_dir)}
    async with over_stdio(cwd=tmp_path, env=env) as client:
        assert await shared(client) == {}
        assert "even outside this server" in await as_admin("admin settings", share_over_mcp=True)
        assert "share over MCP: on" in await as_admin("admin audit")
        [(name, pell)] = (await shared(client)).items()
        assert name == "Pell"

        await install("Pell", description="Carves figureheads.")
        await install("Tolly", description="Our own Tolly.")
        await as_admin("character edit", name="Pell")
        assert "figureheads" in (await call(client, "get_character", id=pell))["description"]
        assert "Our own" not in (await call(client, "get_character", id="tolly"))["description"]
        assert "Several characters" in await refusal(client, "get_character", id="Tolly")

        await as_admin("character retire", name="Tolly", force=True)
        assert list(await shared(client)) == ["Pell"] and "Tolly" in await names(client)
        async with connected(data_dir=server.settings.data_dir, allowed_servers=("7",)) as other:
            assert await shared(other) == {}

        async with engine.db.write() as tx:
            await privacy.note_departure(tx, realm, 2e10)
        assert await shared(client) == {}
        async with engine.db.write() as tx:
            await privacy.cancel_departure(tx, realm)
        assert list(await shared(client)) == ["Pell"]

        await as_admin("admin settings", share_over_mcp=False)
        assert "Pell" not in await names(client, "figureheads")
        assert "no character" in await refusal(client, "get_character", id=pell)


async def test_adult_cards_need_the_operators_word_by_every_route(tmp_path):
    (tmp_path / "vesper.json").write_bytes(card("Vesper", tags=["NSFW"]))
    folders = {"characters_dir": tmp_path, "data_dir": tmp_path / "none"}
    async with connected(**folders, allow_adult=True) as client:
        assert "Vesper" not in await names(client, "Vesper") + await names(client)
        assert "no character" in await refusal(client, "get_character", id="vesper")
        assert "vesper" not in [each.name for each in (await client.list_resources()).resources]
        with pytest.raises(MCPError, match="no character"):
            await client.read_resource("greenroom://characters/vesper")
        with pytest.raises(MCPError, match="no character"):
            await client.get_prompt("start_scene", {"character": "vesper"})
    async with connected(**folders, mcp_allow_adult=True) as client:
        assert (await call(client, "get_character", id="vesper"))["rating"] == "adult"


async def test_resources_and_lore_come_in_pages_and_like_names_get_their_own_ids(tmp_path):
    lore = {"entries": [{"keys": ["key"], "content": f"Fact {at}"} for at in range(30)]}
    for at, name in enumerate(["A-B", "A B", "雪", *(f"Extra {at}" for at in range(100))]):
        (tmp_path / f"{at}.json").write_bytes(card(name, character_book=lore))
    async with connected(characters_dir=tmp_path, data_dir=tmp_path / "none") as client:
        first = await client.list_resources()
        second = await client.list_resources(cursor=first.next_cursor)
        assert len({each.uri for each in first.resources + second.resources}) == 103 + 12 + 3
        assert second.next_cursor is None
        snow = await call(client, "get_character", id="雪")
        rest = await call(client, "get_character", id=snow["id"], cursor=snow["next_cursor"])
        assert len({each["content"] for each in snow["lore"] + rest["lore"]}) == 30


@pytest.mark.parametrize("state", ["empty", "old", "newer", "damaged"])
async def test_any_database_leaves_the_cast_shown_and_is_not_changed(tmp_path, monkeypatch, state):
    path = tmp_path / FILE_NAME
    path.write_bytes(b"no database" * 100 if state == "damaged" else b"")
    if state in ("old", "newer"):
        first = {1: migrate.migrations()[1]}
        with closing(sqlite3.connect(path, isolation_level=None)) as db, monkeypatch.context() as m:
            m.setattr(migrate, "migrations", lambda: first)
            migrate.migrate(db)
            db.execute("UPDATE migrations SET number = ?", (1 if state == "old" else 9999,))
    before = path.read_bytes()
    async with connected(data_dir=tmp_path) as client:
        assert "Maud Ferrow" in await names(client)
    assert path.read_bytes() == before


async def test_the_database_refuses_a_write(data_dir):
    async with open_read_only(data_dir / FILE_NAME) as db:
        with pytest.raises(StorageError, match="read-only"):
            async with db.write() as tx:
                await tx.run("DELETE FROM shelf")


async def test_it_reads_what_a_server_shares_from_postgresql(postgres_url, tmp_path):
    realm, url = server_realm(1), SecretStr(postgres_url)
    async with connected(data_dir=tmp_path, database_url=url) as client:
        assert await shared(client) == {}
        async with open_database(tmp_path / FILE_NAME, url) as db, db.write() as tx:
            await realms.save_settings(tx, realm, RealmSettings(share_over_mcp=True))
            entry = await catalogue.add_entry(tx, realm, "character")
            pell = catalogue.freeze(Card(name="Pell", description="Mends nets."))
            version = await catalogue.add_version(tx, realm, entry, pell)
            await catalogue.make_current(tx, realm, entry, version)
        found = await call(client, "get_character", id=(await shared(client))["Pell"])
    assert found["description"] == "Mends nets."
