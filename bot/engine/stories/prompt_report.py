"""What was sent to the model for the latest reply, and why."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.domain.budgets import Payer, paid_by
from bot.domain.realms import Actor
from bot.domain.timelines import PendingReply
from bot.domain.turns import Kind
from bot.engine.access import as_owner, is_admin
from bot.engine.catalogue.own_in_play import is_anothers
from bot.engine.reply.context import PromptContext
from bot.engine.transfer.visibility import readable_from
from bot.prompt.rehearsal import cut_in_words
from bot.prompt.story import MEMORIES, UNSPOKEN, Cut, Part, Prompt
from bot.store import own_characters, trees, turns, whispers
from bot.store.db.interface import Database

CUTS_NAMED = 15

LORE_STOPPED = "So much lore fired that some entries named only by other lore were left out."
PRIVATE = "(the card's own text, shown only to those who may edit it)"
CAME_LATE = "(not shown, since part of this story was played in a thread that you were not in)"
NO_WHISPERS = "Whispers are left out here. Each is sent only to the character who heard it."
PERSONAL = {
    MEMORIES: "(other players' memories are shown only to them)",
    "State": "(other players' relationships are shown only to them)",
    UNSPOKEN: "(what concerns other players is not shown)",
}


@dataclass(frozen=True)
class PromptReport:
    heading: str
    lines: list[str]
    text: str


class PromptReports:
    def __init__(self, db: Database, context: PromptContext, prompts: Mapping[int, Prompt]) -> None:
        self._db = db
        self._context = context
        self._prompts = prompts

    async def latest(self, actor: Actor, place_id: int) -> PromptReport:
        async with self._db.read() as tx:
            timeline = await as_owner(tx, actor, place_id)
            head = await turns.latest_in_the_open(tx, timeline.id)
            timeline = replace(timeline, head_id=head.id, depth=head.depth)
            whispered = await whispers.of_player(tx, timeline.id, actor.user_id)
            setup = await turns.setup(tx, head.setup_id)
            character = setup.character(head.character_id) or setup.cast[0]
            made_it = await own_characters.maker_of(tx, character.id) == actor.user_id
            withheld = await is_anothers(tx, actor, setup.cast)
            admin = await is_admin(tx, actor)
            written_here = await trees.home_timeline(tx, head) == timeline.id
            came_late = await readable_from(tx, actor.user_id, timeline)
        others_lore = setup.lore_versions or character.lorebook
        authored = made_it and not others_lore
        again = head.kind is Kind.REPLY
        pending = PendingReply(retake=again, speakers=(character.id,), reason=head.reason)
        heading = "What was sent for the latest reply"
        # What a sequel was told may since have been deleted from the story before.
        prompt = self._prompts.get(head.id) if written_here and not setup.follows else None
        with paid_by(Payer(actor.realm, actor.user_id, timeline_id=timeline.id)):
            if prompt is None:
                coming = "another take" if again else "the next reply"
                heading = f"What would be sent for {coming}"
                prompt = await self._context.prompt(timeline, pending)
            alone = prompt.player_ids <= {actor.user_id}
            own = None if alone else await self._context.prompt_shown_to(timeline, pending, actor)
        account = _account(heading, prompt, own, may_edit=(admin or authored) and not withheld)
        account.lines.extend([NO_WHISPERS] if whispered else [])
        return replace(account, text=CAME_LATE) if came_late else account


def _account(heading: str, prompt: Prompt, own: Prompt | None, *, may_edit: bool) -> PromptReport:
    """`own` is the prompt without other players' parts, where there are other players."""
    lines = [
        f"About {prompt.tokens:,} of {prompt.context_tokens:,} tokens, "
        f"with {prompt.request.max_tokens:,} kept for the reply.",
        f"Preset: {prompt.preset}",
        *([f"Model: {prompt.request.model}"] if prompt.request.model else []),
        *_cuts(prompt.cuts, titled=may_edit),
        *[LORE_STOPPED] * prompt.lore_stopped,
        *(f"{part.name}: {part.tokens:,} tokens" for part in prompt.parts),
        *(
            f"Lore: {entry.title if may_edit else 'an entry'}, {entry.reason}"
            for entry in prompt.lore
        ),
    ]
    if may_edit and not own:
        sections = [f"[{m.role}]\n{m.content}" for m in prompt.request.messages]
    else:
        sections = [f"# {p.name}\n{_words(p, own, may_edit)}" for p in prompt.parts]
    return PromptReport(heading, lines, "\n\n".join(sections))


def _cuts(cuts: Sequence[Cut], *, titled: bool) -> Iterator[str]:
    for cut in cuts[:CUTS_NAMED]:
        yield f"No room for all of {cut_in_words(cut, titled=titled)}"
    if more := cuts[CUTS_NAMED:]:
        yield f"No room for all of {len(more):,} more, of {sum(c.whole for c in more):,} tokens"


def _words(part: Part, own: Prompt | None, may_edit: bool) -> str:
    if part.private and not may_edit:
        return PRIVATE
    if own and part.name in PERSONAL:
        yours = [each.text for each in own.parts if each.name == part.name]
        return "\n".join([*yours, PERSONAL[part.name]])
    return part.text
