"""The terminal's commands that help to write: drafts, reactions and another first scene."""

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from bot.cli.play.session import PLACE, Command, Session
from bot.engine.stories.suggestions import Drafts, MovedOn
from bot.errors import Refusal

_offered: WeakKeyDictionary[Session, Drafts] = WeakKeyDictionary()


async def _suggest(session: Session, outline: str) -> None:
    drafts = await session.engine.stories.suggestions.draft(session.actor, PLACE.id, outline)
    _offered[session] = drafts
    lines = [f"{number}. {text}" for number, text in enumerate(drafts.texts, 1)]
    editing = ", and /pick 1 edit lets you change it first" if session.interactive else ""
    session.note("\n\n".join([*lines, f"/pick 1 posts the first{editing}."]))


async def _pick(session: Session, rest: str) -> None:
    if (drafts := _offered.get(session)) is None:
        raise Refusal("There are no drafts to pick from. /suggest writes some.")
    number, _, then = rest.partition(" ")
    texts = {str(at): text for at, text in enumerate(drafts.texts, 1)}
    if number not in texts or then.strip() not in ("", "edit"):
        raise Refusal(f"Write it as /pick NUMBER [edit], with a number up to {len(texts)}.")
    if then:
        if not session.interactive:
            raise Refusal("Piped input cannot edit a draft. Write your own version as a post.")
        texts[number] = await session.read("> ", default=texts[number])

    async def show(name: str, text: str) -> Sequence[int]:
        session.note(f"{name}: {text}")
        return ()

    try:
        await session.engine.stories.suggestions.post(
            session.actor, PLACE.id, drafts, texts[number], show
        )
    except MovedOn as moved:
        _offered[session] = replace(drafts, texts=tuple(texts.values()), head_id=moved.head_id)
        raise
    del _offered[session]


async def _greeting(session: Session, _: str) -> None:
    await session.engine.stories.first_scenes.swap(session.actor, PLACE.id)


async def _react(session: Session, emoji: str) -> None:
    added = await session.engine.stories.reactions.toggle_on_latest(session.actor, PLACE.id, emoji)
    session.note(f"You react with {emoji}" if added else f"You take back {emoji}")


COMMANDS = [
    Command("react", "EMOJI", "React to the latest message of a chat, or take that back", _react),
    Command(
        "suggest", "[OUTLINE]", "Drafts of your next post, or your outline written out", _suggest
    ),
    Command("pick", "NUMBER [edit]", "Post one of those drafts", _pick),
    Command("greeting", "", "Swap the first scene for the card's next, before you post", _greeting),
]
