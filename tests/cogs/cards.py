"""Small files for an admin to install."""

import io
import json
import zipfile

from PIL import Image


def card(name="Pell", description="A lamplighter.", **fields):
    data = {"name": name, "description": description, "first_mes": "Evening.", **fields}
    document = {"spec": "chara_card_v2", "spec_version": "2.0", "data": data}
    return "card.json", json.dumps(document).encode()


def lorebook(name="Fen", key="heron", content="Herons carry the post."):
    entries = {"0": {"uid": 0, "key": [key], "content": content}}
    return f"{name}.json", json.dumps({"entries": entries}).encode()


def picture(colour="red"):
    out = io.BytesIO()
    Image.new("RGB", (8, 8), colour).save(out, "JPEG")
    return "face.jpg", out.getvalue()


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, (_, data) in files.items():
            archive.writestr(name, data)
    return "many.zip", out.getvalue()


def runner(server, person=None, channel=None):
    async def run(command, /, **options):
        return await (person or server.admin).command(channel or server.channel, command, **options)

    return run


async def prompt_of_new_story(server, character, post="Hello", **options):
    await server.exchange(await server.play(character, **options), post)
    return server.prompt


async def press(server, person, message, label, until):
    """For buttons that defer, and change their message a moment later."""
    answer = await person.click(message, label)
    await server.discord.until(lambda: until in message.text + answer.text)
    return answer
