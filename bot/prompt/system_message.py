"""The system message: rules, card, world and persona, which open every request alike."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.domain.chat import clip_tokens, estimate_tokens
from bot.domain.lore import Position
from bot.domain.safety.ai_questions import asks_if_ai
from bot.domain.safety.checks import shows_distress, takes_leave
from bot.prompt import token_budget
from bot.prompt.examples import as_messages, example_blocks
from bot.prompt.lore.entries import FiredLore
from bot.prompt.macros import Macros
from bot.prompt.render import render
from bot.prompt.room import settled_roles
from bot.prompt.state import describe_earlier
from bot.prompt.story import Story

_LORE_SLOTS = {
    Position.BEFORE_CHARACTER: "lore_before",
    Position.AFTER_CHARACTER: "lore_after",
    Position.BEFORE_EXAMPLES: "lore_before_examples",
    Position.AFTER_EXAMPLES: "lore_after_examples",
}


def lore_slot(entry: FiredLore) -> str | None:
    """Where in the system message the entry goes, if it goes there."""
    if entry.position is None:
        return "lore_after" if entry.constant else None
    return _LORE_SLOTS.get(entry.position)


@dataclass(frozen=True)
class Definition:
    names: Mapping[str, str]  # and the fixed limits, which are never clipped either
    fields: Mapping[str, str]
    examples: Sequence[str]

    @property
    def tokens(self) -> int:
        return sum(map(estimate_tokens, self.fields.values()))

    def within(self, tokens: int) -> "Definition":
        fields = dict(self.fields)
        # Every player's boundaries share one field, so an even share could cut one player's out.
        limits = clip_tokens(fields.pop("player_boundaries"), tokens * 2 // 3)
        fields = token_budget.shrink(fields, tokens - estimate_tokens(limits))
        return replace(self, fields=fields | {"player_boundaries": limits})

    def render(
        self,
        *,
        lore: Sequence[FiredLore] = (),
        remembered: str = "",
        summaries: Sequence[str] = (),
    ) -> str:
        slots = {
            slot: "\n".join(entry.text for entry in lore if lore_slot(entry) == slot)
            for slot in _LORE_SLOTS.values()
        }
        known = {"remembered": remembered, "summaries": summaries, "examples": self.examples}
        return render("system", **self.names, **self.fields, **slots, **known)


def own_rules(story: Story) -> str:
    names = {"char": story.card.called, "players": story.players_told, "others": story.others_told}
    return render("rules", **names, channel=story.in_channel, chat=story.settings.style == "chat")


def define(story: Story, macros: Macros, rules: str, unplaced: Collection[str] = ()) -> Definition:
    """Whole. `unplaced` are the fields that a preset has no slot for."""
    card, world, personas = story.card, story.world, [role.persona for role in story.roles]
    names = {"char": macros.char, "world": world.name if world else ""}
    names["policy"] = render("policy", rules=story.rules)
    # A first scene written for a world's own setting takes the character out of its scenario.
    elsewhere = world is not None and world.setting and story.setup.greeting is None
    if follows := story.setup.follows:
        elsewhere = not follows.by_scenario
    guest = not story.setup.was_present(story.character_id, 0)  # its scenario is not this one
    written = {
        "description": card.description,
        "personality": card.personality,
        "speaking_style": card.speaking_style,
        "boundaries": card.boundaries,
        "scenario": "" if elsewhere or guest else card.scenario,
        "world_rules": world.rules if world else "",
        "world_setting": world.setting if world else "",
    }
    fields = {name: macros.run(text).strip() for name, text in written.items()}
    if follows and fields["scenario"]:
        fields["scenario"] = render("past_scenario", text=fields["scenario"])
    fields["earlier"] = describe_earlier(story)
    # What players wrote sets no variable: it must all be gone once they are erased.
    fields["personas"] = macros.expand(render("personas", roles=settled_roles(story))).strip()
    limits = "\n".join(p.boundaries for p in personas if p.boundaries)
    fields |= {"player_boundaries": macros.expand(limits).strip(), "rules": rules}
    fields |= dict.fromkeys(unplaced, "")
    examples = example_blocks(card.examples, macros)
    if story.settings.style == "chat":
        examples = [as_messages(block, (macros.char, macros.user)) for block in examples]
    return Definition(names, fields, examples)


def wellbeing_note(posts: Iterable[str]) -> str:
    """Blank unless a post calls for it: a small model that is told of AI brings it up unasked."""
    posts = list(posts)
    return render(
        "wellbeing",
        distress=any(map(shows_distress, posts)),
        asks_if_ai=any(map(asks_if_ai, posts)),
        leaving=any(map(takes_leave, posts)),
    )
