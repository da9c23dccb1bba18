import time
from collections.abc import Sequence

from bot.cli.play.session import PLACE, Command, Session
from bot.domain.base_elapsed import span
from bot.domain.memories import Memory, counted
from bot.errors import Refusal


def _entry(memory: Memory) -> str:
    ago = span(time.time() - memory.latest.at)
    notes = " · ".join([*memory.notes, f"{ago} ago" if ago else "just now"])
    return f"{memory.number}. {memory.text}\n   {notes}"


def _show(session: Session, memories: Sequence[Memory], otherwise: str) -> None:
    session.note("\n".join(map(_entry, memories)) or otherwise)


def _parts(rest: str) -> tuple[str, str]:
    first, _, second = rest.partition("|")
    return first.strip(), second.strip()


async def _find(session: Session, typed: str) -> Memory:
    return await session.engine.album.find(session.actor, PLACE.id, typed)


async def _list(session: Session, character: str) -> None:
    album = session.engine.album
    if character:
        *_, own = await album.of_character(session.actor, PLACE.id, character)
    else:
        own = await album.all(session.actor, PLACE.id)
    _show(session, own, "No memories yet. They come as you play, and /memory add makes one.")


async def _waiting(session: Session, typed: str = "all") -> list[Memory]:
    if typed.lower() != "all":
        return [await _find(session, typed)]
    own = await session.engine.album.all(session.actor, PLACE.id)
    return [each for each in own if not each.latest.kept]


async def _review(session: Session, _: str) -> None:
    waiting = await _waiting(session)
    if not (waiting and session.interactive):
        _show(session, waiting, "No memories are waiting.")
        if waiting:
            session.note("/memory keep and /memory discard take a number, or all.")
        return
    for memory in waiting:
        session.note(_entry(memory))
        answer = await session.read("[k]eep, [e]dit, [d]iscard, keep [a]ll, or Enter for later: ")
        match answer.lower()[:1]:
            case "k":
                await _keep(session, str(memory.id))
            case "e":
                await _edit(session, str(memory.id))
            case "d":
                await _discard(session, str(memory.id))
            case "a":
                await _keep(session, "all")
                break


async def _keep(session: Session, typed: str) -> None:
    ids = [each.id for each in await _waiting(session, typed)]
    kept = await session.engine.album.keep(session.actor, ids)
    session.note(f"Kept {counted(len(kept))}." if kept else "Nothing there was waiting.")


async def _discard(session: Session, typed: str) -> None:
    ids = [each.id for each in await _waiting(session, typed)]
    if len(ids) > 1 and not await session.confirm(f"Discard {counted(len(ids))} for good?"):
        return
    if not (count := await session.engine.forgetting.discard(session.actor, ids)):
        raise Refusal("Nothing there was waiting. /memory forget removes a kept memory.")
    session.note(f"Discarded {counted(count)}.")


async def _add(session: Session, rest: str) -> None:
    added = await session.engine.adding.add(session.actor, PLACE.id, *_parts(rest))
    session.note(added.outcome)


async def _search(session: Session, query: str) -> None:
    found = await session.engine.album.search(session.actor, PLACE.id, query)
    _show(session, found, "Nothing like that. /memory list shows them all.")


async def _edit(session: Session, rest: str) -> None:
    typed, text = _parts(rest)
    memory = await _find(session, typed)
    if not text and not session.interactive:
        raise Refusal("Write it as /memory edit MEMORY | TEXT")
    text = text or await session.read("Memory: ", memory.text)
    session.note(
        f"Saved and kept: {await session.engine.album.edit(session.actor, memory.id, text)}"
    )


async def _pin(session: Session, typed: str) -> None:
    memory = await _find(session, typed)
    session.note(
        f"{memory.text}\n{await session.engine.album.toggle_pin(session.actor, memory.id)}"
    )


async def _forget(session: Session, rest: str) -> None:
    engine, (typed, character) = session.engine, _parts(rest)
    if typed.lower() != "all":
        memory = await _find(session, typed)
        if await session.confirm(f"Forget “{memory.text}” for good?"):
            await engine.forgetting.forget(session.actor, memory.id)
            session.note(f"Forgotten: {memory.text}")
        return
    if not character:
        raise Refusal("Say whose: /memory forget all | CHARACTER")
    character_id, name, own = await engine.album.of_character(session.actor, PLACE.id, character)
    if await session.confirm(f"Have {name} forget all about you ({counted(len(own))}), for good?"):
        await engine.forgetting.forget_all(session.actor, character_id)
        session.note(f"{name} has forgotten {counted(len(own))}.")


async def _mode(session: Session, mode: str) -> None:
    session.note((await session.engine.album.choose(session.actor, PLACE.id, mode, None))[0])


COMMANDS = [
    Command("memory list", "[CHARACTER]", "See what characters remember of you", _list),
    Command("memory review", "", "Go through the memories that are waiting", _review),
    Command("memory keep", "MEMORY or all", "Let waiting memories into other stories", _keep),
    Command("memory discard", "MEMORY or all", "Turn down waiting memories", _discard),
    Command("memory add", "TEXT [| CHARACTER]", "Tell a character something to remember", _add),
    Command("memory search", "QUERY", "Find memories by their words or meaning", _search),
    Command("memory edit", "MEMORY [| TEXT]", "Reword a memory", _edit),
    Command("memory pin", "MEMORY", "Have a memory always in mind, or unpin it", _pin),
    Command("memory forget", "MEMORY or all | CHARACTER", "Forget for good", _forget),
    Command("memory mode", "[ask, auto or off]", "Choose whether memories are kept", _mode),
]
