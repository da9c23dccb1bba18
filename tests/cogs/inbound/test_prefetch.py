import pytest


@pytest.mark.parametrize("configured", [{"context_tokens": 2048}])
async def test_a_storys_past_is_read_at_a_start_and_while_its_player_types(server):
    thread = await server.play()
    for number in range(8):
        await server.exchange(thread, f"Post {number}. " + "The river rises. " * 30)
    await server.restart()
    await server.engine.reply.recall_prefetch.settled()
    timeline, cached = await server.timeline(thread), server.engine.recall._cache._kept
    assert len(cached[timeline.id].corpus)

    server.engine.recall.forget()
    assert not cached
    await server.alice.start_typing(thread)
    await server.discord.until(lambda: timeline.id in cached)
