"""The terminal's commands about its player: personas, memories, usage, safety and privacy."""

import asyncio
import time
from collections.abc import Sequence

from bot.cli.play.session import PLACE, Command, Session
from bot.cli.play.stories import save_export
from bot.domain.base import time_span
from bot.domain.memories import Memory, counted
from bot.domain.safety.minors import restriction
from bot.domain.safety.ratings import RATINGS
from bot.engine.privacy import erase
from bot.engine.privacy.policy import policy
from bot.engine.stories.personas import on_creating
from bot.errors import Refusal

PERSONA_TEXTS = "BACKGROUND [| BOUNDARIES [| APPEARANCE]]"
SAFETY_ARGUMENTS = (
    "[adult yes|no] or [ceiling general|mature|adult] or [breaks MINUTES] or [under18 yes|no]"
)


def _persona_parts(rest: str) -> tuple[str, dict[str, str]]:
    name, *texts = (part.strip() for part in rest.split("|", 3))
    return name, dict(zip(("description", "boundaries", "appearance"), texts, strict=False))


async def _create_persona(session: Session, rest: str) -> None:
    name, texts = _persona_parts(rest)
    persona = await session.engine.stories.personas.create(session.actor, name, **texts)
    session.note(
        f"You are {persona.name} in new stories. {on_creating(persona)} "
        "/persona use changes this story too."
    )
    if why := restriction(persona):
        session.note(why)


async def _edit_persona(session: Session, rest: str) -> None:
    name, texts = _persona_parts(rest)
    persona = await session.engine.stories.personas.find(session.actor, name, PLACE.id)
    saved = await session.engine.stories.personas.edit(
        session.actor, persona.but(**texts), PLACE.id
    )
    session.note(f"Saved {persona.name}. {restriction(saved.persona)}".strip())


async def _use_persona(session: Session, name: str) -> None:
    personas = session.engine.stories.personas
    if question := await personas.question(session.actor, name, PLACE.id):
        session.note(question)
        if not await session.confirm("Switch?"):
            session.note("Nothing was changed.")
            return
    outcome = await personas.use(session.actor, name, PLACE.id)
    session.note(f"You are {outcome.persona.name} in this story.")


async def _list_personas(session: Session, _: str) -> None:
    personas = await session.engine.stories.personas.all(session.actor)
    lines = [f"{persona.name}: {persona.description or 'no background'}" for persona in personas]
    session.note("\n".join(lines) or "You have no personas. Make one with /persona create.")


async def _delete_persona(session: Session, name: str) -> None:
    persona = await session.engine.stories.personas.find(session.actor, name)
    if await session.confirm(f"Delete {persona.name}?"):
        await session.engine.stories.personas.delete(session.actor, persona)
        session.note(f"Deleted {persona.name}.")


def _memory_line(memory: Memory) -> str:
    ago = time_span(time.time() - memory.latest.at)
    notes = " · ".join([*memory.notes, f"{ago} ago" if ago else "just now"])
    return f"{memory.number}. {memory.text}\n   {notes}"


def _show_memories(session: Session, memories: Sequence[Memory], otherwise: str) -> None:
    session.note("\n".join(map(_memory_line, memories)) or otherwise)


def _memory_parts(rest: str) -> tuple[str, str]:
    first, _, second = rest.partition("|")
    return first.strip(), second.strip()


async def _find_memory(session: Session, typed: str) -> Memory:
    return await session.engine.memories.manager.find(session.actor, PLACE.id, typed)


async def _list_memories(session: Session, character: str) -> None:
    memory_manager = session.engine.memories.manager
    if character:
        *_, own = await memory_manager.of_character(session.actor, PLACE.id, character)
    else:
        own = await memory_manager.all(session.actor, PLACE.id)
    _show_memories(
        session, own, "No memories yet. They come as you play, and /memory add makes one."
    )


async def _waiting(session: Session, typed: str = "all") -> list[Memory]:
    if typed.lower() != "all":
        return [await _find_memory(session, typed)]
    own = await session.engine.memories.manager.all(session.actor, PLACE.id)
    return [each for each in own if not each.latest.kept]


async def _review(session: Session, _: str) -> None:
    waiting = await _waiting(session)
    if not (waiting and session.interactive):
        _show_memories(session, waiting, "No memories are waiting.")
        if waiting:
            session.note("/memory keep and /memory discard take a number, or all.")
        return
    for memory in waiting:
        session.note(_memory_line(memory))
        answer = await session.read("[k]eep, [e]dit, [d]iscard, keep [a]ll, or Enter for later: ")
        match answer.lower()[:1]:
            case "k":
                await _keep(session, str(memory.id))
            case "e":
                await _edit_memory(session, str(memory.id))
            case "d":
                await _discard(session, str(memory.id))
            case "a":
                await _keep(session, "all")
                break


async def _keep(session: Session, typed: str) -> None:
    ids = [each.id for each in await _waiting(session, typed)]
    kept = await session.engine.memories.manager.keep(session.actor, ids)
    session.note(f"Kept {counted(len(kept))}." if kept else "Nothing there was waiting.")


async def _discard(session: Session, typed: str) -> None:
    ids = [each.id for each in await _waiting(session, typed)]
    if len(ids) > 1 and not await session.confirm(f"Discard {counted(len(ids))} for good?"):
        return
    if not (count := await session.engine.memories.forgetting.discard(session.actor, ids)):
        raise Refusal("Nothing there was waiting. /memory forget removes a kept memory.")
    session.note(f"Discarded {counted(count)}.")


async def _add_memory(session: Session, rest: str) -> None:
    added = await session.engine.memories.manual.add(session.actor, PLACE.id, *_memory_parts(rest))
    session.note(added.outcome)


async def _search_memories(session: Session, query: str) -> None:
    found = await session.engine.memories.manager.search(session.actor, PLACE.id, query)
    _show_memories(session, found, "Nothing like that. /memory list shows them all.")


async def _edit_memory(session: Session, rest: str) -> None:
    typed, text = _memory_parts(rest)
    memory = await _find_memory(session, typed)
    if not text and not session.interactive:
        raise Refusal("Write it as /memory edit MEMORY | TEXT")
    text = text or await session.read("Memory: ", memory.text)
    saved = await session.engine.memories.manager.edit(session.actor, memory.id, text)
    session.note(f"Saved and kept: {saved}")


async def _pin(session: Session, typed: str) -> None:
    memory = await _find_memory(session, typed)
    outcome = await session.engine.memories.manager.toggle_pin(session.actor, memory.id)
    session.note(f"{memory.text}\n{outcome}")


async def _forget(session: Session, rest: str) -> None:
    engine, (typed, character) = session.engine, _memory_parts(rest)
    if typed.lower() != "all":
        memory = await _find_memory(session, typed)
        if await session.confirm(f"Forget “{memory.text}” for good?"):
            await engine.memories.forgetting.forget(session.actor, memory.id)
            session.note(f"Forgotten: {memory.text}")
        return
    if not character:
        raise Refusal("Say whose: /memory forget all | CHARACTER")
    character_id, name, own = await engine.memories.manager.of_character(
        session.actor, PLACE.id, character
    )
    if await session.confirm(f"Have {name} forget all about you ({counted(len(own))}), for good?"):
        await engine.memories.forgetting.forget_all(session.actor, character_id)
        session.note(f"{name} has forgotten {counted(len(own))}.")


async def _memory_mode(session: Session, mode: str) -> None:
    session.note(
        (await session.engine.memories.manager.choose(session.actor, PLACE.id, mode, None))[0]
    )


async def _usage(session: Session, _: str) -> None:
    allowances = session.engine.budgets.allowances
    for standing in (await allowances.usage(session.actor)).values():
        session.note("\n".join(standing.told(allowances.currency)))


async def _safety(session: Session, rest: str) -> None:
    wellbeing, actor = session.engine.safety.wellbeing, session.actor
    match rest.lower().split():
        case []:
            chosen = await wellbeing.choose(actor)
        case ["adult", "yes" | "no" as answer]:
            chosen = await wellbeing.choose(actor, adult=answer == "yes")
        case ["ceiling", typed] if typed in RATINGS:
            chosen = await wellbeing.choose(actor, ceiling=next(r for r in RATINGS if r == typed))
        case ["breaks", minutes] if minutes.isdecimal() and len(minutes) < 6:
            chosen = await wellbeing.choose(actor, break_minutes=int(minutes))
        case ["under18", "yes" | "no" as answer]:
            session.note(await wellbeing.ages.answer(actor, under_18=answer == "yes"))
            return
        case _:
            raise Refusal(f"Write it as /safety {SAFETY_ARGUMENTS}")
    chosen["A new story"] = (await session.engine.safety.ratings.of_actor(actor)).described
    session.note("\n".join(f"{name}: {value}" for name, value in chosen.items()))
    if notice := await wellbeing.ages.notice(actor.user_id):
        how = " Answer with /safety under18 yes, or /safety under18 no." if notice.asks else ""
        session.note(notice.text + how)


async def _policy(session: Session, _: str) -> None:
    session.note(policy(session.engine.settings).replace("**", ""))


async def _export(session: Session, name: str) -> None:
    (file,) = (await session.engine.privacy.data_export.export(session.actor.user_id)).files
    session.note(f"Wrote {await asyncio.to_thread(save_export, file, name)}")


async def _erase(session: Session, _: str) -> None:
    if await session.confirm(erase.QUESTION):
        session.note((await session.engine.privacy.erasing.erase(session.actor.user_id)).told)


COMMANDS = [
    Command("persona create", f"NAME [| {PERSONA_TEXTS}]", "Make a persona", _create_persona),
    Command("persona edit", f"NAME | {PERSONA_TEXTS}", "Change a persona", _edit_persona),
    Command("persona use", "NAME", "Play this story as that persona", _use_persona),
    Command("persona list", "", "See your personas", _list_personas),
    Command("persona delete", "NAME", "Delete a persona", _delete_persona),
    Command("memory list", "[CHARACTER]", "See what characters remember of you", _list_memories),
    Command("memory review", "", "Go through the memories that are waiting", _review),
    Command("memory keep", "MEMORY or all", "Let waiting memories into other stories", _keep),
    Command("memory discard", "MEMORY or all", "Turn down waiting memories", _discard),
    Command(
        "memory add", "TEXT [| CHARACTER]", "Tell a character something to remember", _add_memory
    ),
    Command("memory search", "QUERY", "Find memories by their words or meaning", _search_memories),
    Command("memory edit", "MEMORY [| TEXT]", "Reword a memory", _edit_memory),
    Command("memory pin", "MEMORY", "Have a memory always in mind, or unpin it", _pin),
    Command("memory forget", "MEMORY or all | CHARACTER", "Forget for good", _forget),
    Command("memory mode", "[ask, auto or off]", "Choose whether memories are kept", _memory_mode),
    Command("usage", "", "Tokens and money used today and this month", _usage),
    Command(
        "safety", SAFETY_ARGUMENTS, "Your age, your highest rating and break reminders", _safety
    ),
    Command("privacy policy", "", "What is stored, and who sees it", _policy),
    Command("privacy export", "[FILE]", "Write all that is held about you to a zip", _export),
    Command("privacy erase", "", "Erase all your stories, personas and memories", _erase),
]
