"""A preset's prompts, with the story's card, lore and examples in the slots that it gives them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from bot.domain.cards import Card
from bot.domain.chat import Message, estimate_tokens
from bot.domain.names import listed
from bot.domain.presets import OWN_RULES, Occasion, Preset, PresetPrompt, Slot
from bot.prompt import token_budget
from bot.prompt.lore.entries import FiredLore
from bot.prompt.macros import Macros, unknown_macros
from bot.prompt.manner import manner_of
from bot.prompt.render import render
from bot.prompt.story import Insert, Story
from bot.prompt.system_message import Definition, lore_slot, own_rules

LONGEST = 400_000  # characters, once its macros are expanded
# Noncharacters, which hold the place of a slot in its wrapper, and of the summaries.
_FILLED, _SUMMARIES = "\ufdd1", "\ufdd2"
_CARD_SLOTS = ("description", "personality", "scenario", "persona")
_ROLE_ORDER = ("assistant", "user", "system")  # at one depth, as SillyTavern has them


@dataclass(frozen=True)
class Wording:
    """The preset's prompts that are on, with their macros expanded."""

    prompts: Sequence[PresetPrompt]
    used: frozenset[Slot]  # which of the card's instructions have found their place, or are barred
    keeps_own: bool  # it adds to Greenroom's own wording
    heading: str  # over the description, where it might be taken for another character's

    @property
    def tokens(self) -> int:
        return sum(map(estimate_tokens, self._own.values()))

    @property
    def unplaced(self) -> list[str]:
        """The fields of the definition that it has no slot for."""
        lacking = [slot for slot in _CARD_SLOTS if slot not in self.used]
        return ["personas" if slot == "persona" else slot for slot in lacking]

    @property
    def examples_heading(self) -> str:
        return next((each.text for each in self.prompts if each.slot == "examples"), "")

    @property
    def _own(self) -> dict[str, str]:
        """Wrappers are never clipped, or a slot could lose its place."""
        return {str(n): p.text for n, p in enumerate(self.prompts) if p.text and not p.is_marker}

    def within(self, tokens: int) -> "Wording":
        texts = token_budget.shrink(self._own, tokens)
        prompts = [p.but(text=texts.get(str(n), p.text)) for n, p in enumerate(self.prompts)]
        return replace(self, prompts=prompts)


def word(story: Story, macros: Macros) -> Wording:
    sent = _switched_on(story.preset, _occasion(story))
    for name, value in _story_variables(story).items():
        macros.variables.apply("set", name, value, afresh=True)
    # What a preset says of the player, such as never to write for them, goes for each of them.
    texts = _expanded(sent, story.card, macros, listed(story.players_told, "or"), own_rules(story))
    written = "".join(each.text for each in sent).lower()
    named: dict[Slot, str] = {"main": "{{charprompt}}", "post_history": "{{charinstruction}}"}
    return Wording(
        prompts=[each.but(text=text) for each, text in zip(sent, texts, strict=True)],
        used=frozenset(
            {each.slot for each in sent if each.slot} | {s for s in named if named[s] in written}
        ),
        keeps_own=any(each.slot == "main" and OWN_RULES in each.text for each in sent),
        heading=f"# {story.card.called}" if story.other_characters else "",
    )


def _story_variables(story: Story) -> dict[str, str]:
    """By these a preset can keep quiet about what the story, a note or the card has settled."""
    manner = manner_of(story)
    values = {
        "story-length": manner.settings.length * (manner.settings.length != "medium"),
        "length-settled": "true" * (not manner.presets_length),
        "form-settled": "true" * (not manner.presets_form),
    }
    return {name: value for name, value in values.items() if value}


def rehearse(preset: Preset) -> tuple[int, list[str]]:
    """The tokens that its own words take, and the macros in them that Greenroom does not know."""
    sent = _switched_on(preset, "normal")
    texts = _expanded(sent, Card(name=""), Macros("Character", "Player"), "Player", "")
    return token_budget.cost(filter(None, texts)), unknown_macros(each.text for each in sent)


def _switched_on(preset: Preset, occasion: Occasion) -> list[PresetPrompt]:
    on = [p.enabled and (p.occasions is None or occasion in p.occasions) for p in preset.prompts]
    sent = list(compress(preset.prompts, on))
    written = "".join(each.text for each in sent if not each.is_marker).lower()
    if "{{description}}" in written or any(each.slot == "description" for each in sent):
        return sent
    # Some leave the card to an add-on of SillyTavern's, and would have no character here.
    lacking = [slot for slot in _CARD_SLOTS if "{{" + slot + "}}" not in written]
    return [p for p, is_on in zip(preset.prompts, on, strict=True) if is_on or p.slot in lacking]


def _expanded(
    prompts: Sequence[PresetPrompt], card: Card, macros: Macros, players: str, rules: str
) -> Iterator[str]:
    """From the top of the list, wherever each will land, so a variable is set before it is read."""
    own = {"main": card.system_prompt, "post_history": card.post_history}
    macros = replace(macros, fields={**macros.fields, "summary": _SUMMARIES})
    for_all = replace(macros, user=players)
    room = LONGEST
    for each in prompts:
        original = rules * (each.slot == "main")
        text = for_all.run(_marked(each), original=original, afresh=True) if room > 0 else ""
        if own.get(each.slot or "") and not each.locked:
            text = macros.run(own[each.slot or ""], original=text)
        room -= len(text)
        yield text.strip()


def _occasion(story: Story) -> Occasion:
    said = story.conversation
    return "continue" if said and story.is_own(said[-1]) else "retry" if story.retake else "normal"


def _marked(prompt: PresetPrompt) -> str:
    if prompt.slot in ("lore_before", "lore_after"):
        return prompt.text.replace("{0}", _FILLED, 1)
    if prompt.slot in ("personality", "scenario"):
        return prompt.text.replace("{{" + prompt.slot + "}}", _FILLED, 1)
    return prompt.text


@dataclass(frozen=True)
class Frame:
    """All that surrounds the history."""

    before: Sequence[Message]  # the first is the system message
    inserts: Sequence[Insert] = ()
    after: Sequence[Message] = ()

    @property
    def messages(self) -> list[Message]:
        return [*self.before, *(insert.message for insert in self.inserts), *self.after]


def frame(
    definition: Definition,
    wording: Wording | None,
    *,
    lore: Sequence[FiredLore] = (),
    remembered: str = "",
    summaries: Sequence[str] = (),
    start: str = "",
) -> Frame:
    """Only the opening run of system text is a system message: many chat templates take one."""
    if wording is None:
        system = definition.render(lore=lore, remembered=remembered, summaries=summaries)
        return Frame((Message("system", system), Message("user", start)))
    fields = {**definition.names, **definition.fields}
    described = "description" in wording.used
    explained = any("[square brackets]" in each.text for each in wording.prompts)
    extras = render("preset_extras", **fields)
    slots = dict(_slots(definition, wording, lore))
    before = [
        Message(
            "system",
            render(
                "preset_rules", **fields, extras="" if described else extras, brackets=not explained
            ),
        )
    ]
    placed, after = before, list[Message]()
    deep: list[tuple[PresetPrompt, str]] = []
    told = render("summaries", summaries=summaries, earlier=fields["earlier"])
    teller = next((p for p in wording.prompts if _SUMMARIES in p.text and not p.is_marker), None)
    for each in wording.prompts:
        if each.slot == "history":
            told = "" if teller else told
            before += [Message("system", remembered), Message("system", told)]
            before.append(Message("user", each.text or start))
            placed = after
            continue
        text = _filled(each, slots)
        if each is teller:
            text = text.replace(_SUMMARIES, "\n".join(summaries), 1)
        text = text.replace(_SUMMARIES, "").strip()
        text = (
            f"{wording.heading}\n{text}\n\n{extras}".strip() if each.slot == "description" else text
        )
        if text and each.depth is None:
            placed.append(Message(each.role, text))
        elif text:
            deep.append((each, text))
    deep.sort(key=lambda pair: (pair[0].order, _ROLE_ORDER.index(pair[0].role)))
    opening = next(n for n, message in enumerate(before) if message.role != "system")
    system = "\n\n".join(filter(None, (message.content for message in before[:opening])))
    # The conversation must begin with the user.
    filler = [Message("user", start)] if before[opening].role == "assistant" else []
    return Frame(
        (Message("system", system), *filler, *map(_spoken, before[opening:])),
        [Insert(each.depth or 0, _spoken(Message(each.role, text))) for each, text in deep],
        [_spoken(message) for message in after],
    )


def _slots(
    definition: Definition, wording: Wording, lore: Sequence[FiredLore]
) -> Iterator[tuple[Slot, str]]:
    def entries(slot: str) -> str:
        return "\n".join(entry.text for entry in lore if lore_slot(entry) == slot)

    fields = definition.fields
    blocks = [f"{wording.examples_heading}\n{block}".strip() for block in definition.examples]
    around = (entries("lore_before_examples"), *blocks, entries("lore_after_examples"))
    yield "examples", "\n\n".join(filter(None, around))
    yield "lore_before", entries("lore_before")
    yield "lore_after", entries("lore_after")
    yield "persona", fields["personas"]
    yield "description", fields["description"]
    yield "personality", fields["personality"]
    yield "scenario", fields["scenario"]


def _filled(prompt: PresetPrompt, slots: Mapping[Slot, str]) -> str:
    if prompt.slot is None or not prompt.is_marker:
        return prompt.text
    filling = slots[prompt.slot]
    return prompt.text.replace(_FILLED, filling) if filling and _FILLED in prompt.text else filling


def _spoken(message: Message) -> Message:
    return Message("user", message.content) if message.role == "system" else message
