from bot.cli.play.session import PLACE, Command, Session


def _parts(rest: str) -> tuple[str, dict[str, str]]:
    name, *texts = (part.strip() for part in rest.split("|", 2))
    return name, dict(zip(("description", "boundaries"), texts, strict=False))


async def _create(session: Session, rest: str) -> None:
    name, texts = _parts(rest)
    persona = await session.engine.personas.create(session.actor, name, **texts)
    session.note(f"You are {persona.name} in new stories. /persona use changes this one too.")


async def _edit(session: Session, rest: str) -> None:
    name, texts = _parts(rest)
    persona = await session.engine.personas.find(session.actor, name, PLACE.id)
    await session.engine.personas.edit(session.actor, persona.but(**texts), PLACE.id)
    session.note(f"Saved {persona.name}.")


async def _use(session: Session, name: str) -> None:
    outcome = await session.engine.personas.use(session.actor, name, PLACE.id)
    session.note(f"You are {outcome.persona.name} in this story.")


async def _list(session: Session, _: str) -> None:
    personas = await session.engine.personas.all(session.actor)
    lines = [f"{persona.name}: {persona.description or 'no background'}" for persona in personas]
    session.note("\n".join(lines) or "You have no personas. Make one with /persona create.")


async def _delete(session: Session, name: str) -> None:
    persona = await session.engine.personas.find(session.actor, name)
    if await session.confirm(f"Delete {persona.name}?"):
        await session.engine.personas.delete(session.actor, persona)
        session.note(f"Deleted {persona.name}.")


COMMANDS = [
    Command("persona create", "NAME [| BACKGROUND [| BOUNDARIES]]", "Make a persona", _create),
    Command("persona edit", "NAME | BACKGROUND [| BOUNDARIES]", "Change a persona", _edit),
    Command("persona use", "NAME", "Play this story as that persona", _use),
    Command("persona list", "", "See your personas", _list),
    Command("persona delete", "NAME", "Delete a persona", _delete),
]
