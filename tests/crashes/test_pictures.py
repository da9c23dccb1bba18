from tests.cogs.images.conftest import configured, extra, images
from tests.cogs.images.support import ask, pictures_in
from tests.crashes.support import caught_up, crash

__all__ = ["configured", "extra", "images"]


async def test_a_picture_that_was_never_recorded_is_shown_once(server, images):
    thread = await server.play()
    async with crash(server, lambda request: "picture.jpg" in dict(request.files)):
        await ask(server, thread)
    await caught_up(server, thread)
    assert len(pictures_in(thread)) == len(images.requests) == 1
    await server.do(thread, "undo")
    assert not pictures_in(thread)
