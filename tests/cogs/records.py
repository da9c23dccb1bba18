"""Playing a story a beat at a time, with the state worker's answers scripted."""

import json

from bot.store import turns


async def beat(server, thread, post="We talk.", by=None, **reading):
    """Plays until a beat closes, and has it read so. Returns what the state worker was asked."""
    await server.engine.state.worker.settled()
    server.model.answer(json.dumps({"happened": "They talked.", **reading}))
    while True:
        await server.exchange(thread, post, "Hm.", by=by)
        head = await server.engine.db.reading(turns.get, (await server.timeline(thread)).head_id)
        if head.closes_beat:
            break
    await server.engine.state.worker.settled()
    return next(r for r in reversed(server.model.requests) if "New passage" in r.text)


def felt(reason="Alice was kind.", step="much more", **more):
    return [{"reason": reason, "warmth": step, "trust": step, "tension": "same", **more}]
