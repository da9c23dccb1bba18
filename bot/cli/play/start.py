"""Choosing who to play with, and as whom."""

import asyncio
import os.path
import sys

from bot.cli.play.session import PLACE, Command, Session, read_upload
from bot.cli.play.surface import complain, harmless
from bot.domain.budgets import Payer, paid_by
from bot.domain.catalogue import Entry
from bot.engine.authoring.publishing import Author
from bot.engine.stories.start import StoryPlan
from bot.errors import NotFound, Refusal

DEFAULT_CHARACTER = "Maud Ferrow"
CARD_SUFFIXES = (".png", ".json", ".yaml", ".yml", ".webp", ".charx", ".byaf", ".jpg")


async def open_story(session: Session, wanted: str | None) -> None:
    """Resumes the last story, or the last one with that character, and otherwise begins one."""
    engine, actor = session.engine, session.actor
    entry = await _character(session, wanted) if wanted else None
    for timeline in await engine.stories.manager.of(actor):
        if entry is None or timeline.character_id == entry.id:
            print(f"Resuming {harmless(timeline.title)}. /play begins another.\n", file=sys.stderr)
            await engine.stories.manager.resume(actor, timeline.id, PLACE)
            return
    entry = entry or await _offer_cast(session)
    await _begin(session, await engine.stories.starter.plan(actor, entry))


async def _begin(session: Session, plan: StoryPlan) -> None:
    if plan.notice:
        session.note(plan.notice)
    await session.engine.stories.starter.begin(session.actor, plan, PLACE)


async def _character(
    session: Session, wanted: str, *, adult: bool = False, name: str | None = None
) -> Entry:
    if wanted.lower().endswith(CARD_SUFFIXES) or await asyncio.to_thread(os.path.isfile, wanted):
        return await _install(session, wanted, adult, name)
    return await session.engine.catalogue.browse.find(session.actor.realm, "character", wanted)


async def _install(session: Session, path: str, adult: bool, name: str | None) -> Entry:
    installer, author = session.engine.authoring.installer, Author(session.actor)
    plan = await installer.plan(
        author, "character", *await read_upload(path), adult=adult, name=name
    )
    if plan.loss and not await session.confirm(f"{harmless(plan.loss)} Replace it?"):
        raise Refusal("Nothing was changed.")
    installed = await installer.carry_out(author, plan)
    entry = installed.published.entry
    if installed.published.outcome != "unchanged":  # playing a file again is no news
        listed = f"Another character has its name, so it is listed as “{entry.name}”."
        first = [listed] if installed.namesake else [plan.loss] * (not session.interactive)
        for line in filter(None, (*first, *installed.notes, *installed.warnings)):
            print(harmless(line), file=sys.stderr)
    return entry


async def _offer_cast(session: Session) -> Entry:
    if not session.interactive:
        return await _character(session, DEFAULT_CHARACTER)
    cast = await session.engine.catalogue.browse.search(session.actor.realm, "character")
    cast = await session.engine.safety.ratings.offered(session.actor, cast)
    session.note("\n".join(f"{n:3}. {e.name}: {e.tagline}" for n, e in enumerate(cast, 1)))
    by_number = {str(number): entry for number, entry in enumerate(cast, 1)}
    while True:
        typed = await session.read(f"Who will you play with? [{DEFAULT_CHARACTER}] ")
        try:
            return by_number.get(typed) or await _character(session, typed or DEFAULT_CHARACTER)
        except NotFound as error:
            complain(error)


async def _play(session: Session, rest: str) -> None:
    wanted, *options = (part.strip() for part in rest.split("|"))
    chosen = {key.lower(): value for key, _, value in (o.partition(" ") for o in options)}
    entry = await (
        _character(session, wanted, adult="adult" in chosen, name=chosen.get("name"))
        if wanted
        else _offer_cast(session)
    )
    plan = await session.engine.stories.starter.plan(
        session.actor,
        entry,
        greeting=chosen.get("greeting"),
        persona=chosen.get("persona"),
        world=chosen.get("world"),
        fresh="fresh" in chosen,
        sequel="sequel" in chosen,
    )
    await _begin(session, plan)
    if await session.engine.stories.sequels.offer(session.actor, plan):
        session.note(f"To follow on from your last story instead: /play {entry.name} | sequel")
    if waiting := await session.engine.memories.manager.waiting(session.actor, entry.id):
        session.note(f"Memories waiting: {len(waiting)}. /memory keep all, or /memory review.")


async def _characters(session: Session, query: str) -> None:
    engine, actor = session.engine, session.actor
    listed = await engine.catalogue.browse.search(actor.realm, "character")
    listed += await engine.catalogue.browse.search(actor.realm, "world")
    with paid_by(Payer(actor.realm, actor.user_id)):
        found = await engine.catalogue.search.find(
            await engine.safety.ratings.offered(actor, listed), query
        )
    lines = [
        f"{entry.name}{' (a world)' if entry.kind == 'world' else ''}: {entry.tagline}"
        for entry in found.entries
    ]
    session.note("\n".join(lines) or "Nobody matches that.")


COMMANDS = [
    Command(
        "play",
        "[CHARACTER or FILE] [| greeting N] [| world NAME] [| fresh] [| sequel] [| adult] "
        "[| name NAME]",
        "Begin a story",
        _play,
    ),
    Command("characters", "[QUERY]", "List the cast and the worlds", _characters),
]
