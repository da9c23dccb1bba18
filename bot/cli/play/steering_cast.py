from bot.cli.play.session import PLACE, Command, Session


async def _add(session: Session, name: str) -> None:
    await session.engine.casting.add(session.actor, PLACE.id, name)


async def _remove(session: Session, name: str) -> None:
    await session.engine.casting.remove(session.actor, PLACE.id, name)


async def _speak(session: Session, name: str) -> None:
    await session.engine.casting.speak(session.actor, PLACE.id, name)


async def _list(session: Session, _: str) -> None:
    scene = await session.engine.casting.scene(session.actor, PLACE.id)
    session.note(", ".join(each.name for each in scene.cast))


async def _roll(session: Session, dice: str) -> None:
    await session.engine.steering.roll(session.actor, PLACE.id, dice)


COMMANDS = [
    Command("cast add", "CHARACTER", "Bring in another character, or Narrator", _add),
    Command("cast remove", "CHARACTER", "Have a character leave the scene", _remove),
    Command("cast speak", "CHARACTER", "Give a character the next word", _speak),
    Command("cast list", "", "See who is in the scene", _list),
    Command("roll", "DICE", "Roll dice, such as 2d6+3; the result stands", _roll),
]
