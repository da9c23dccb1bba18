from bot.domain.cards import Card
from bot.domain.realms import Actor, server_realm
from bot.formats.write import write_card
from tests.sim.images import png


def pictures_in(thread):
    return [m for m in thread.messages if [a.filename for a in m.attachments] == ["picture.jpg"]]


async def ask(server, thread, by=None, **options):
    """Runs /picture, agreeing to any price, and returns once the answers begin."""
    person = by or server.alice
    answer = await person.command(thread, "picture", **options)
    if server.settings.picture_price and "costs" in answer.text and answer.message.buttons:
        await person.click(answer.message, answer.message.buttons[0].label)
    return answer


def told(answer):
    return "\n".join(message.content for message in answer.messages)


async def outcome(server, answer):
    """All that the asker is told, once it is over."""

    def over():
        texts = [message.content for message in answer.messages]
        if "No picture was posted." in texts:
            return texts[-1] != "No picture was posted."
        return "The picture is posted." in texts

    await server.discord.until(over)
    return told(answer)


async def draw(server, thread, by=None, **options):
    words = await outcome(server, await ask(server, thread, by, **options))
    assert "The picture is posted." in words, words
    await server.settled(thread)
    return pictures_in(thread)[-1]


async def held(server, images, thread, **options):
    """Asks, and leaves the picture server working on it."""
    before = len(images.requests)
    images.hold.clear()
    answer = await ask(server, thread, **options)
    await server.discord.until(lambda: len(images.requests) > before)
    return answer


def actor(server, person, **rights):
    return Actor(server_realm(server.guild.id), person.id, person.name, **rights)


async def balance(server):
    return (await server.engine.budgets.credits.ledger(actor(server, server.alice))).balance


async def stored(server):
    async with server.engine.db.read() as tx:
        return await tx.value("SELECT COUNT(*) FROM drawings")


async def install(server, name="Mira", colour="red", **fields):
    """Publishes a card, with a portrait of one colour if one is given."""
    card = Card(name=name, greetings=("*She looks up.*",), **fields)
    kind = "png" if colour else "json"
    data = write_card(card, png(colour) if colour else None, kind, 0)
    admin = actor(server, server.admin, manages_realm=True)
    return await server.engine.authoring.installer.install_card(admin, data, f"card.{kind}")
