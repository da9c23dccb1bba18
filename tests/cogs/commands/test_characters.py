import asyncio
import json

from tests.cogs.server import refused


async def test_characters_are_found_by_meaning(server):
    async def search(query):
        return await server.alice.command(server.channel, "characters", query=query)

    async with asyncio.timeout(120):  # the model loads in the background
        while "Ulgrim" not in (await search("evil wizard")).text:
            await asyncio.sleep(0.05)
    refused(await search("asdfghjkl"), "No character matches")
    refused(await search("x" * 501), "the most is 500")


async def test_autocomplete_follows_each_change_to_the_catalogue(server):
    async def offered(typed):
        found = await server.alice.autocomplete(server.channel, "play", "character", typed)
        return [name for name, _ in found]

    async def admin(command, **options):
        return await server.admin.command(server.channel, f"character {command}", **options)

    assert await offered("Ferrow") == ["Maud Ferrow"]
    card = {"name": "Pip Ferrow", "description": "A mouse.", "first_mes": "Squeak."}
    await admin("install", file=("pip.json", json.dumps(card).encode()))
    assert await offered("Ferrow") == ["Maud Ferrow", "Pip Ferrow"]
    await admin("retire", name="Maud")
    assert await offered("Ferrow") == ["Pip Ferrow"]
    refused(await server.alice.command(server.channel, "play", character="Lrona"), "Lorna Dietz")
    story = json.dumps({"format": "greenroom-story"}).encode()
    refused(await admin("install", file=("story.json", story)), "/story import")
