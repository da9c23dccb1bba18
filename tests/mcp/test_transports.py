import asyncio
import json

import httpx2
import pytest
from mcp import MCPError

from tests.cli.process import run
from tests.mcp.clients import TOKEN, call, card, listening, names, over_http, over_stdio, refusal


async def lists_searches_and_reads(client):
    tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == [
        *("search_characters", "get_character", "search_worlds", "get_world")
    ]
    assert all(tool.annotations.read_only_hint and tool.output_schema for tool in tools)

    async with asyncio.timeout(120):
        while not (await call(client, "search_worlds", query="beach"))["by_meaning"]:
            await asyncio.sleep(0.05)
    assert await names(client, "beach", "search_worlds") == ["Saltby, Out of Season"]
    assert (await names(client, "evil wizard"))[0] == "Ulgrim the Undying"
    assert await names(client, "asdfghjkl") == []

    paged, cursor = [], None
    while cursor or not paged:
        page = await call(client, "search_characters", limit=5, cursor=cursor)
        paged, cursor = paged + [each["name"] for each in page["results"]], page["next_cursor"]
    assert paged == await names(client) and len(paged) == page["total"] > 10
    assert "Narrator" not in paged

    maud = await call(client, "get_character", id="maud-ferrow")
    assert "ferry inn" in maud["description"] and maud["greetings"]
    assert (await call(client, "get_world", id="Lagrange Market"))["lore"]
    uris = [each.uri for each in (await client.list_resources()).resources]
    assert {maud["uri"], "greenroom://worlds/lagrange-market"} <= set(uris)
    assert json.loads((await client.read_resource(maud["uri"])).contents[0].text) == maud
    scene = await client.get_prompt("start_scene", {"character": "maud-ferrow", "player": "Ash"})
    text = scene.messages[0].content.text
    assert "Ash is a traveller" in text and "Ferry's shut" in text and "{{" not in text

    assert "no character with the id “nobody”" in await refusal(
        client, "get_character", id="nobody"
    )
    assert "the most is 500" in await refusal(client, "search_characters", query="x" * 501)
    assert "cursor" in await refusal(client, "search_worlds", cursor="-1")
    assert "This takes: query" in await refusal(client, "search_worlds", qeury="beach")
    with pytest.raises(MCPError, match="no world with the id"):
        await client.read_resource("greenroom://worlds/maud-ferrow")


async def test_stdio_from_another_folder_with_no_database(tmp_path):
    (tmp_path / "bot" / "cards").mkdir(parents=True)
    (tmp_path / "bot" / "cards" / "pell.json").write_bytes(card("Pell"))
    (tmp_path / "bot" / ".env").write_text(
        "GREENROOM_CHARACTERS_DIR=cards\nGREENROOM_DATA_DIR=data"
    )
    async with over_stdio("--folder", str(tmp_path / "bot"), cwd="/", env={}) as client:
        await lists_searches_and_reads(client)
        assert (await call(client, "get_character", id="pell"))["source"] == "operator"
    assert not (tmp_path / "bot" / "data").exists()


async def test_http_takes_only_its_token_its_hosts_and_small_bodies(tmp_path, data_dir):
    async with listening(tmp_path, {"GREENROOM_DATA_DIR": str(data_dir)}) as url:
        async with over_http(url) as client:
            await lists_searches_and_reads(client)
        async with over_http(url, mode="legacy") as client:
            assert await names(client, "Tolly") == ["Tolly"]

        with pytest.RaisesGroup(
            pytest.RaisesExc(MCPError, match="bearer token is wrong"), flatten_subgroups=True
        ):
            async with over_http(url, "not-the-token") as client:
                await client.list_tools()

        right = {"Authorization": f"Bearer {TOKEN}"}
        async with httpx2.AsyncClient(trust_env=False) as http:

            async def status(headers, padding=0):
                ping = {"jsonrpc": "2.0", "id": "1" + "x" * padding, "method": "ping"}
                return (await http.post(url, json=ping, headers=headers)).status_code

            assert await status(right) == 200
            assert await status({}) == await status({"Authorization": f"Basic {TOKEN}"}) == 401
            assert await status(right | {"Host": "elsewhere.example"}) == 421
            assert await status(right | {"Origin": "http://elsewhere.example"}) == 403
            assert await status(right, padding=70_000) == 413


async def test_http_does_not_start_without_a_token(tmp_path):
    code, out, err = await run("mcp", "--http", cwd=tmp_path, env={})
    assert (code, out) == (1, "") and "GREENROOM_MCP_TOKEN" in err
