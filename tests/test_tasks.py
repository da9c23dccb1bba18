import asyncio

from bot.tasks import KeyedWorker, ReplyPriority, Tasks


async def test_work_waits_for_the_last_prompt_but_not_for_ever():
    priority = ReplyPriority()
    with priority.making_a_prompt():
        with priority.making_a_prompt():
            waiting = asyncio.create_task(priority.lull(3600))
        await priority.lull(0.01)
        assert not waiting.done()
    await waiting


async def fails():
    raise ValueError("a secret")


async def test_a_fault_is_logged_by_name_and_without_its_text(caplog):
    async with Tasks() as tasks:
        await asyncio.wait([tasks.spawn("the doomed", fails())])
    [record] = caplog.records
    assert record.getMessage().startswith("the doomed: ValueError")
    assert "a secret" not in caplog.text


async def test_closing_waits_for_cleaning_up_and_lets_nothing_else_begin():
    order, began, may_end = [], asyncio.Event(), asyncio.Event()

    async def note(what):
        order.append(what)

    async def work():
        try:
            began.set()
            await asyncio.Future()
        finally:
            tasks.spawn("too late", note("too late"))
            await may_end.wait()
            order.append("cleaned up")

    tasks = Tasks()
    tasks.at_close(lambda: note("finished"))
    tasks.spawn("work", work())
    await began.wait()
    first = asyncio.create_task(tasks.close())
    await asyncio.wait([first], timeout=0.01)
    first.cancel()
    asyncio.get_running_loop().call_soon(may_end.set)
    await tasks.close()
    assert order == ["cleaned up", "finished"]


async def test_a_keyed_worker_merges_nudges_is_bounded_and_outlives_a_fault(caplog):
    handled = []

    async def handle(key):
        handled.append(key)
        if key == "c":
            await fails()

    async with Tasks() as tasks:
        worker = KeyedWorker(tasks, "letters", handle, most_waiting=3)
        for key in "abacd":
            worker.nudge(key)
        await worker.settled()
        worker.nudge("a")
        await worker.settled()
    assert handled == ["c", "b", "a", "a"]
    assert "letters: ValueError" in caplog.text
