import base64
import io
import json
import random
import zipfile

from PIL import Image

from tests.cogs.images.support import actor, draw, pictures_in, stored
from tests.cogs.server import refused

WISH = '"><script>alert(1)</script> [a](b)'


async def export(server, thread, format):
    answer = await server.alice.command(thread, "story export", format=format)
    return answer.message.attachments[0]


async def take_in(server, filename, data):
    return await server.alice.command(server.channel, "story import", file=(filename, data))


async def test_every_format_has_it_and_two_bring_it_back(server):
    thread = await server.play()
    await server.exchange(thread, "Hello.", "Come in.")
    assert json.loads((await export(server, thread, "json")).data)["version"] == 1
    message = await draw(server, thread, prompt=WISH)
    jpeg = message.attachments[0].data

    page = (await export(server, thread, "html")).data.decode()
    assert f'src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}" alt="A picture' in page
    assert "<script>" not in page and "img-src data:" in page
    markdown = (await export(server, thread, "markdown")).data.decode()
    assert "> A picture of Maud" in markdown and r"\<script\>" in markdown
    for format in ("json", "jsonl"):
        file = await export(server, thread, format)
        assert "left out" not in (await take_in(server, file.filename, file.data)).text
        copy = server.channel.threads[-1]
        await server.settled(copy)
        (again,) = pictures_in(copy)
        assert again.content == message.content
        old, new = (Image.open(io.BytesIO(m.attachments[0].data)) for m in (message, again))
        assert all(
            abs(a - b) < 4 for a, b in zip(old.getpixel((9, 9)), new.getpixel((9, 9)), strict=True)
        )
        assert WISH in await server.heard(copy)


async def test_a_file_with_a_bad_picture_changes_nothing(server):
    thread = await server.play()
    await draw(server, thread)
    story = json.loads((await export(server, thread, "json")).data)
    for jpeg, why in (("not base64!", "Base64"), ("PHN2Zz4=", "neither a JPEG nor a PNG")):
        story["turns"][-1]["picture"]["jpeg"] = jpeg
        refused(await take_in(server, "story.json", json.dumps(story).encode()), "Turn 1", why)
    assert (await stored(server), len(server.channel.threads)) == (1, 1)


async def test_one_drawn_at_a_higher_rating_is_not_shown_at_a_lower(server):
    thread = await server.play()
    await draw(server, thread)
    story = json.loads((await export(server, thread, "json")).data)
    story["turns"][-1]["picture"]["rating"] = "adult"
    await take_in(server, "story.json", json.dumps(story).encode())
    await server.settled(copy := server.channel.threads[-1])
    assert not pictures_in(copy) and "drawn at the adult rating" in copy.transcript()


async def test_pictures_shrink_and_then_give_way_to_the_upload_limit(server, images):
    thread = await server.play()
    for seed in range(3):
        noise, file = (
            Image.frombytes("L", (900, 900), random.Random(seed).randbytes(810_000)),
            io.BytesIO(),
        )
        noise.save(file, "JPEG")
        images.fail_next(file.getvalue())
        await draw(server, thread, prompt=f"number {seed}")

    async def within(limit):
        asking = actor(server, server.alice)
        file = await server.engine.transfer.exports.export(asking, thread.id, "json", limit=limit)
        assert len(file.data) <= limit
        await server.engine.transfer.imports.read(asking, file.data, file.filename)
        data = file.data
        if file.filename.endswith(".zip"):
            data = zipfile.ZipFile(io.BytesIO(data)).read(file.filename.removesuffix(".zip"))
        note = file.note.removeprefix("/story import takes it back.").strip()
        return ["picture" in turn for turn in json.loads(data)["turns"][1:]], note

    assert await within(10_000_000) == ([True] * 3, "")
    assert await within(400_000) == ([True] * 3, "Its pictures were made smaller to fit.")
    kept, note = await within(100_000)
    assert kept == [False, False, True] and "only described (2)" in note
    assert (await within(3_000))[0] == [False] * 3
