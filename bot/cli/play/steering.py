"""The terminal's commands that steer a scene and change its cast."""

import asyncio
import re
from pathlib import Path

from bot.cli.play import whispers
from bot.cli.play.session import PLACE, Command, Session
from bot.engine.writing_first.consent import terms_after
from bot.formats.read import load


async def _retry(session: Session, rest: str) -> None:
    hint, _, character = (part.strip() for part in rest.partition("|"))
    stories = session.engine.stories
    if not character and await stories.whispers.is_latest(session.actor, PLACE.id):
        whispers.show(session, await stories.whispers.retry(session.actor, PLACE.id, hint))
    else:
        await stories.steering.retry(session.actor, PLACE.id, hint, character=character)


async def _previous(session: Session, _: str) -> None:
    await session.engine.stories.rewinding.step_take(session.actor, PLACE.id, -1)


async def _next(session: Session, _: str) -> None:
    await session.engine.stories.rewinding.step_take(session.actor, PLACE.id, 1)


async def _continue(session: Session, _: str) -> None:
    await session.engine.stories.steering.carry_on(session.actor, PLACE.id)


async def _undo(session: Session, _: str) -> None:
    if notice := await session.engine.stories.rewinding.undo(session.actor, PLACE.id):
        session.note(notice)


async def _redo(session: Session, _: str) -> None:
    if notice := await session.engine.stories.rewinding.redo(session.actor, PLACE.id):
        session.note(notice)


async def _edit(session: Session, text: str) -> None:
    edits = session.engine.stories.edits
    if not text and session.interactive:
        reply = await edits.editable_reply(session.actor, PLACE.id, None)
        text = await session.read("", default=reply.text)
    await edits.edit_reply(session.actor, PLACE.id, None, text)


_SEVERAL_WORDS = "point of view|wait seconds|read aloud|writes first|quiet hours"


def _joined(words: re.Match[str]) -> str:
    return words[0].replace(" ", "_")


async def _settings(session: Session, rest: str) -> None:
    rest = rest.replace("time zone", "timezone")
    name, _, value = re.sub(_SEVERAL_WORDS, _joined, rest).partition(" ")
    changes = {name.lower(): value.strip()} if name else {}
    settings = await session.engine.stories.first_scenes.adjust(session.actor, PLACE.id, changes)
    timeline = await session.engine.stories.manager.here(session.actor, PLACE.id)
    in_force = await session.engine.safety.ratings.of_story(timeline, reader=session.actor)
    shown = settings.described() | {
        "Preset in force": (await session.engine.reply.context.preset_of(timeline)).name,
        "Rating in force": in_force.described,
    }
    session.note("\n".join(f"{name}: {value}" for name, value in shown.items()))
    if told := terms_after(changes, timeline):
        session.note(told)


async def _prompt(session: Session, _: str) -> None:
    account = await session.engine.stories.prompt_reports.latest(session.actor, PLACE.id)
    session.note("\n".join([account.text, "", account.heading, *account.lines]))


async def _lorebook(session: Session, path: str) -> None:
    books, warnings = session.engine.stories.lorebooks, []
    if path == "remove":
        await books.remove(session.actor, PLACE.id)
    elif path:
        data = await asyncio.to_thread(lambda: load(Path(path).expanduser()))
        warnings = await books.bring(session.actor, PLACE.id, data, Path(path).name)
    used = await books.in_use(session.actor, PLACE.id)
    lines = [f"{each.whose}: {each.name} ({each.entries:,})" for each in used]
    session.note("\n".join([*(lines or ["This story has no lorebook."]), *warnings]))


async def _upgrade(session: Session, _: str) -> None:
    for each in await session.engine.stories.upgrades.pending(session.actor, PLACE.id):
        session.note(f"{each.name} has another version. What changed: {', '.join(each.changes)}.")
    if await session.confirm("Upgrade?"):
        await session.engine.stories.upgrades.apply(session.actor, PLACE.id)
        session.note("Upgraded. /undo takes it back.")


async def _cast_add(session: Session, name: str) -> None:
    await session.engine.stories.cast.add(session.actor, PLACE.id, name)


async def _cast_remove(session: Session, name: str) -> None:
    await session.engine.stories.cast.remove(session.actor, PLACE.id, name)


async def _cast_speak(session: Session, name: str) -> None:
    await session.engine.stories.cast.speak(session.actor, PLACE.id, name)


async def _cast_list(session: Session, _: str) -> None:
    scene = await session.engine.stories.cast.scene(session.actor, PLACE.id)
    session.note(", ".join(each.name for each in scene.cast))


async def _roll(session: Session, dice: str) -> None:
    await session.engine.stories.steering.roll(session.actor, PLACE.id, dice)


COMMANDS = [
    Command("retry", "[HINT] [| CHARACTER]", "Another take of a reply in this round", _retry),
    Command("previous", "", "The take before this one", _previous),
    Command("next", "", "The take after this one", _next),
    Command("continue", "", "Let the scene go on without a post", _continue),
    Command("undo", "", "Take back the last post, or the last action", _undo),
    Command("redo", "", "Bring back what was undone", _redo),
    Command("edit", "[TEXT]", "Rewrite the latest reply", _edit),
    Command("story settings", "[NAME VALUE]", "See or change how the story is told", _settings),
    Command("story prompt", "", "What was sent to the model, and why", _prompt),
    Command(
        "story lorebook", "[FILE]", "See the lorebooks, or bring yours; or “remove”", _lorebook
    ),
    Command("story upgrade", "", "Move to the card's current version", _upgrade),
    Command("cast add", "CHARACTER", "Bring in another character, or Narrator", _cast_add),
    Command("cast remove", "CHARACTER", "Have a character leave the scene", _cast_remove),
    Command("cast speak", "CHARACTER", "Give a character the next word", _cast_speak),
    Command("cast list", "", "See who is in the scene", _cast_list),
    Command("roll", "DICE", "Roll dice, such as 2d6+3; the result stands", _roll),
]
