"""All that authors wrote for a request, with its macros run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.domain.chat import MESSAGE_TOKENS, estimate_tokens
from bot.domain.lore import Position
from bot.domain.relationships import Pair, Relationship
from bot.prompt import token_budget
from bot.prompt.instructions import steering
from bot.prompt.lore.entries import FiredLore, LoreScan
from bot.prompt.macros import Macros, fields_of
from bot.prompt.macros.variables import Variables
from bot.prompt.manner import unanswered_posts
from bot.prompt.opening import starting_variables
from bot.prompt.story import Cut, Story
from bot.prompt.system_message import Definition, define, own_rules
from bot.prompt.wording import Wording, frame, word

PASSING = ("hint", "opening_notes")  # of the steering texts; they must not move the prefix

_CALLED = {
    "rules": "the system prompt",
    "speaking_style": "the speaking style",
    "boundaries": "the character's boundaries",
    "world_rules": "the world's rules",
    "world_setting": "the world's setting",
    "player_boundaries": "the players' boundaries",
    "reminder": "the post-history instructions",
    "earlier": "the story before this one",
    "deep": "the character's note",
    "standing_note": "the story's note",
    "opening_notes": "the first scene's comments",
    "hint": "the direction for this reply",
}


@dataclass(frozen=True)
class Authored:
    definition: Definition
    wording: Wording | None  # None: Greenroom's own
    steering: Mapping[str, str]
    lore: Sequence[FiredLore]  # in the order to emit them
    timers: Mapping[str, int]
    lore_stopped: bool  # as in `Fired`
    variables: Mapping[str, str]  # as all of this leaves them

    @property
    def steering_tokens(self) -> int:
        return sum(estimate_tokens(t) for name, t in self.steering.items() if name not in PASSING)

    def frame_tokens(self, *, examples: bool = True) -> int:
        definition = self.definition if examples else replace(self.definition, examples=())
        messages = frame(definition, self.wording).messages
        return sum(estimate_tokens(m.content) + MESSAGE_TOKENS for m in messages if m.content)

    def cuts(self, sent: "Authored") -> Iterator[Cut]:
        """What `sent` lacks of this."""
        sizes = sent._sizes()
        for what, whole in self._sizes().items():
            if sizes[what] < whole:
                yield Cut(what, sizes[what], whole)
        texts = {entry.id: entry.text for entry in sent.lore}
        for entry in self.lore:
            if (text := texts.get(entry.id, "")) != entry.text:
                yield Cut("lore", estimate_tokens(text), estimate_tokens(entry.text), entry)

    def _sizes(self) -> dict[str, int]:
        texts = {**self.definition.fields, **self.steering}
        return {
            **{_CALLED.get(k, f"the {k}"): estimate_tokens(text) for k, text in texts.items()},
            "the preset": self.wording.tokens if self.wording else 0,
            "the example dialogue": sum(map(estimate_tokens, self.definition.examples)),
        }


def write_out(story: Story, tokens: int) -> Authored:
    """Macros run in this order, as in SillyTavern: the lore, the preset, then the card."""
    macros, carried = _macros(story), story.head.carried
    fired = story.lore.activate(
        LoreScan(
            messages=list(_scanned(story)),
            length=carried.messages,
            replies=carried.replies,
            greeting=story.setup.greeting or 0,
            timers=carried.lore_timers.get(story.character_id, {}),
            macros=macros,
            budget=max(int(tokens * token_budget.LORE), token_budget.RECURSIVE_LORE),
            similar=story.similar_lore,
            personas="\n".join(each.persona.description for each in story.roles),
            bonds=_answered_bonds(story),
            shared=sum(len(each.personas) for each in story.setup.players) > 1,
        )
    )
    ran = (
        replace(entry, text=macros.run(entry.content).strip()) if "{{" in entry.content else entry
        for entry in fired.entries
    )
    lore = [entry for entry in ran if entry.text]
    macros = replace(macros, outlets=_outlets(lore))
    wording = word(story, macros) if story.preset.prompts else None
    rules = _rules(story, macros, wording)
    definition = define(story, macros, rules, wording.unplaced if wording else ())
    texts = steering(story, macros, wording)
    return Authored(
        definition, wording, texts, lore, fired.timers, fired.stopped, macros.variables.kept()
    )


def _rules(story: Story, macros: Macros, wording: Wording | None) -> str:
    """A preset has rules of its own, and most have a slot for the card's."""
    written = story.card.system_prompt
    if wording:
        return "" if "main" in wording.used else macros.run(written).strip()
    ours = own_rules(story)
    return macros.run(written, original=ours).strip() or ours


def _macros(story: Story) -> Macros:
    card, persona, said = story.card, story.setup.players[0].own, story.conversation
    greeted = story.setup.was_present(story.character_id, 0)
    starting = starting_variables(card, story.head.story_id, greeted=greeted)
    return Macros(
        char=card.called,
        user=persona.name,
        story_seed=story.head.story_id,
        turn_seed=story.head.id,
        now=story.now,
        zone=story.settings.timezone,
        last_message=said[-1].text if said else "",
        last_post=next((turn.text for turn in reversed(said) if turn.by_player), ""),
        last_reply=next((turn.text for turn in reversed(said) if turn.by_character), ""),
        last_number=max(story.head.carried.messages - 1, 0),
        idle=said[-1].at - said[-2].at if len(said) > 1 else 0,
        group=", ".join(each.name for each in story.setup.cast),
        others=", ".join(story.others_told),
        variables=Variables(starting | story.head.carried.variables),
        fields=fields_of(card, persona),
    )


def _answered_bonds(story: Story) -> list[Relationship]:
    """With those whom the reply is for. A narrator goes by the first of the other characters."""
    setup, posts = story.setup, list(unanswered_posts(story))
    posts = posts or [turn for turn in story.conversation if turn.by_player][-1:]
    players = [p for p in setup.players if any(post.author_id == p.user_id for post in posts)]
    narrates = setup.is_narrator(story.character_id)
    character_id = setup.acquaintances[0].id if narrates else story.character_id
    return [story.state.relationship(Pair.of(p, character_id)) for p in players or setup.players]


def _scanned(story: Story) -> Iterator[str]:
    """With the English keys that each says in another language, so that every rule sees them.

    What the reply takes up from a channel's talk counts as part of the last.
    """
    taken_up = [each.text for each in story.overheard.taken_up] if story.overheard else []
    for turn in story.conversation:
        said = f"{turn.speaker}: {turn.as_prompted} {turn.direction}".strip()
        extra = taken_up if turn is story.conversation[-1] else []
        yield " / ".join([said, *story.keys_meant.get(turn.id, ()), *extra])


def _outlets(entries: Sequence[FiredLore]) -> dict[str, str]:
    named = [entry for entry in entries if entry.position is Position.OUTLET]
    return {
        name: "\n".join(entry.text for entry in named if entry.outlet == name)
        for name in {entry.outlet for entry in named}
    }
