import asyncio

from tests.cogs.server import refused


async def test_characters_are_found_by_meaning(server):
    async def search(query):
        return await server.alice.command(server.channel, "characters", query=query)

    async with asyncio.timeout(120):  # the model loads in the background
        while "Ulgrim" not in (await search("evil wizard")).text:
            await asyncio.sleep(0.05)
    refused(await search("asdfghjkl"), "No character matches")
    refused(await search("x" * 501), "the most is 500")
