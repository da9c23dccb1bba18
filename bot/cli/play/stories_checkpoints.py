from bot.cli.play.session import PLACE, Command, Session


async def _save(session: Session, name: str) -> None:
    session.note(f"Saved “{await session.engine.checkpoints.save(session.actor, PLACE.id, name)}”.")


async def _list(session: Session, _: str) -> None:
    saved = await session.engine.checkpoints.all(session.actor, PLACE.id)
    lines = [f"{each.name} (turn {each.depth})" for each in saved]
    session.note("\n".join(lines) or "There are no checkpoints yet. Try /checkpoint save NAME.")


async def _restore(session: Session, name: str) -> None:
    checkpoint, turn = await session.engine.checkpoints.find(session.actor, PLACE.id, name)
    await session.engine.rewinding.restore(session.actor, PLACE.id, turn, f"“{checkpoint.name}”")


async def _branch(session: Session, name: str) -> None:
    engine, actor = session.engine, session.actor
    checkpoint, turn = await engine.checkpoints.find(actor, PLACE.id, name)
    _, title = await engine.checkpoints.plan_branch(actor, PLACE.id, checkpoint.name)
    branch = await engine.checkpoints.branch(actor, PLACE.id, turn, title)
    heading = f"A branch: {title}. The original is in /story list. The story so far:"
    session.note("\n".join([heading, *await engine.recaps.of(branch)]))
    await engine.stories.resume(actor, branch.id, PLACE)


async def _delete(session: Session, name: str) -> None:
    checkpoint, _ = await session.engine.checkpoints.find(session.actor, PLACE.id, name)
    if await session.confirm(f"Delete the checkpoint “{checkpoint.name}”?"):
        await session.engine.checkpoints.delete(session.actor, PLACE.id, name)
        session.note(f"Deleted “{checkpoint.name}”.")


COMMANDS = [
    Command("checkpoint save", "NAME", "Save this moment", _save),
    Command("checkpoint list", "", "See this story's checkpoints", _list),
    Command("checkpoint restore", "NAME", "Go back to one; the present is saved first", _restore),
    Command("checkpoint branch", "NAME", "Play on from one as a separate story", _branch),
    Command("checkpoint delete", "NAME", "Delete one", _delete),
]
