"""All that authors wrote for a request, and what of it is sent when it does not all fit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.domain.chat import MESSAGE_TOKENS, estimate_tokens
from bot.domain.lore import Position
from bot.prompt import token_budget
from bot.prompt.examples import fitting_examples
from bot.prompt.instructions import steering
from bot.prompt.lore import room
from bot.prompt.lore.entries import FiredLore, LoreScan
from bot.prompt.macros import Macros, fields_of
from bot.prompt.macros.variables import Variables
from bot.prompt.opening import default_variables
from bot.prompt.story import Cut, Story
from bot.prompt.system_message import Definition, define, own_rules
from bot.prompt.wording import Wording, frame, word

EXAMPLES_HEADING_TOKENS = 20
_PASSING = ("hint", "opening_notes")  # of the steering texts; they must not move the prefix

_CALLED = {
    "rules": "the system prompt",
    "speaking_style": "the speaking style",
    "boundaries": "the character's boundaries",
    "world_rules": "the world's rules",
    "world_setting": "the world's setting",
    "player_boundaries": "the players' boundaries",
    "reminder": "the post-history instructions",
    "deep": "the character's note",
    "standing_note": "the story's note",
    "opening_notes": "the first scene's comments",
    "hint": "the direction for this reply",
}


@dataclass(frozen=True)
class Written:
    definition: Definition
    wording: Wording | None  # None: Greenroom's own
    steering: Mapping[str, str]
    lore: Sequence[FiredLore]  # in the order to emit them
    timers: Mapping[str, int]
    variables: Mapping[str, str]  # as all of this leaves them

    @property
    def steering_tokens(self) -> int:
        return sum(estimate_tokens(t) for name, t in self.steering.items() if name not in _PASSING)

    def frame_tokens(self, *, examples: bool = True) -> int:
        definition = self.definition if examples else replace(self.definition, examples=())
        messages = frame(definition, self.wording).messages
        return sum(estimate_tokens(m.content) + MESSAGE_TOKENS for m in messages if m.content)

    def cuts(self, sent: "Written") -> Iterator[Cut]:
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


def write_out(story: Story, tokens: int) -> Written:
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
            personas="\n".join(each.persona.description for each in story.setup.players),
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
    return Written(definition, wording, texts, lore, fired.timers, macros.variables.kept())


def leaving_room(written: Written, story: Story, tokens: int, wanted: int) -> Written:
    """What is the same for every reply, in a prompt of which the story wants so many tokens.

    Of the lore it keeps only constant entries. Examples give way first, then those, then the rest.
    """
    definition, wording = written.definition, written.wording
    keyed = min(story.lore.keyed_tokens, int(tokens * token_budget.KEYED_LORE))

    def beside_story(most: float) -> int:
        least = min(tokens * token_budget.SMALL_STORY, token_budget.SMALL_STORY_TOKENS)
        return tokens - min(wanted, int(max(least, most + keyed)))

    constants = [entry for entry in written.lore if entry.constant]
    for_hint = min(tokens // 20, 100)
    needs = {
        "definition": definition.tokens,
        "wording": wording.tokens if wording else 0,
        "steering": written.steering_tokens + for_hint,
        "lore": sum(map(room.size, constants)),
    }
    holds_card = bool(wording and "description" not in wording.used)
    weights = {
        "definition": token_budget.DEFINITION,
        "wording": token_budget.WORDING + token_budget.DEFINITION * holds_card,
        "steering": token_budget.INSTRUCTIONS,
        "lore": token_budget.LORE,
    }
    headings = written.frame_tokens(examples=False) - needs["definition"] - needs["wording"]
    free = beside_story(tokens * token_budget.STORY_BEFORE_CARD) - headings
    given = token_budget.share_out(needs, weights, free)
    if given["definition"] < needs["definition"]:
        definition = definition.within(given["definition"])
    if wording and given["wording"] < needs["wording"]:
        wording = wording.within(given["wording"])
    lasting = {name: text for name, text in written.steering.items() if name not in _PASSING}
    texts = token_budget.shrink(
        lasting, given["steering"] * written.steering_tokens // needs["steering"]
    )
    spare = min(max(0, free - sum(given.values())), tokens // 10)
    spare += given["steering"] - sum(map(estimate_tokens, texts.values()))
    texts |= token_budget.shrink({name: written.steering[name] for name in _PASSING}, spare)

    used = headings + sum(given.values()) - given["lore"]
    for_story = tokens * token_budget.STORY_BEFORE_LORE
    most = max(int(tokens * token_budget.LORE), beside_story(for_story) - used)
    lore = room.fit(
        constants, min(given["lore"], most), least_part=max(room.LEAST_PART, tokens // 10)
    )
    own = min(
        int(tokens * token_budget.EXAMPLES), tokens - used - token_budget.STORY_BEFORE_EXAMPLES
    )
    used += sum(map(room.size, lore)) + EXAMPLES_HEADING_TOKENS
    own = min(own, beside_story(tokens * token_budget.STORY_BEFORE_CARD) - used)
    free = max(own, beside_story(max(for_story, token_budget.STORY_BEFORE_EXAMPLES)) - used)
    heading = wording.examples_heading if wording else ""
    examples = fitting_examples(definition.examples, story.players[0], free, heading)
    definition = replace(definition, examples=examples)
    return replace(written, definition=definition, wording=wording, steering=texts, lore=lore)


def _rules(story: Story, macros: Macros, wording: Wording | None) -> str:
    """A preset has rules of its own, and most have a slot for the card's."""
    written = story.card.system_prompt
    if wording:
        return "" if "main" in wording.used else macros.run(written).strip()
    ours = own_rules(story)
    return macros.run(written, original=ours).strip() or ours


def _macros(story: Story) -> Macros:
    card, persona, said = story.card, story.setup.players[0].persona, story.conversation
    return Macros(
        char=card.called,
        user=persona.name,
        story_seed=story.head.story_id,
        turn_seed=story.head.id,
        now=story.now,
        last_message=said[-1].text if said else "",
        last_post=next((turn.text for turn in reversed(said) if turn.by_player), ""),
        last_reply=next((turn.text for turn in reversed(said) if turn.by_character), ""),
        last_number=max(story.head.carried.messages - 1, 0),
        idle=said[-1].at - said[-2].at if len(said) > 1 else 0,
        group=", ".join(each.name for each in story.setup.cast),
        others=", ".join(story.others),
        variables=Variables(default_variables(card) | story.head.carried.variables),
        fields=fields_of(card, persona),
    )


def _scanned(story: Story) -> Iterator[str]:
    """With the English keys that each says in another language, so that every rule sees them."""
    for turn in story.conversation:
        said = f"{turn.speaker}: {turn.as_prompted} {turn.direction}".strip()
        yield " / ".join([said, *story.keys_meant.get(turn.id, ())])


def _outlets(entries: Sequence[FiredLore]) -> dict[str, str]:
    named = [entry for entry in entries if entry.position is Position.OUTLET]
    return {
        name: "\n".join(entry.text for entry in named if entry.outlet == name)
        for name in {entry.outlet for entry in named}
    }
