import asyncio

from bot.tasks import Rush


async def test_work_waits_for_the_last_prompt_but_not_for_ever():
    rush = Rush()
    with rush.making_a_prompt():
        with rush.making_a_prompt():
            waiting = asyncio.create_task(rush.lull(3600))
        await rush.lull(0.01)
        assert not waiting.done()
    await waiting
