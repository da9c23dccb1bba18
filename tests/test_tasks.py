import asyncio

from bot.tasks import ReplyPriority


async def test_work_waits_for_the_last_prompt_but_not_for_ever():
    priority = ReplyPriority()
    with priority.making_a_prompt():
        with priority.making_a_prompt():
            waiting = asyncio.create_task(priority.lull(3600))
        await priority.lull(0.01)
        assert not waiting.done()
    await waiting
