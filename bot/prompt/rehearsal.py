"""A story that is only imagined, to find out how a card or a world will play."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.domain.cards import Card, World
from bot.domain.chat import Limits, estimate_tokens
from bot.domain.lore import Lorebook
from bot.domain.names import listed
from bot.domain.presets import NO_PRESET, Preset
from bot.domain.setups import Character, Persona, Player, Setup
from bot.domain.story_settings import StorySettings
from bot.domain.styles import preferred_style
from bot.domain.turns import Kind, TurnContent, next_turn
from bot.prompt.layout import lay_out
from bot.prompt.lore.select import LoreIndex
from bot.prompt.macros import unknown_macros
from bot.prompt.opening import opening
from bot.prompt.story import Cut, Story

NAMED = 5  # of a list in a warning
GREETINGS_READ = 50

_PLAYER = Persona(name="Player")


def imagined(
    card: Card, world: World | None, player: Persona, post: str, limits: Limits, preset: Preset
) -> Story:
    """Its first scene, and one post."""
    now = time.time()
    character = Character(id=1, version=1, name=card.called)
    first = opening(card, 0, player, 1, now).as_turn(card, 1, 1, character.id, now)
    return Story(
        character_id=character.id,
        card=card,
        world=world,
        lore=LoreIndex(_books(card, world)),
        setup=Setup.for_two(character, Player(user_id=1, persona=player)),
        settings=StorySettings(style=(style := preferred_style(card)), cards_style=style),
        turns=[first, next_turn(first, TurnContent(Kind.POST, player.name, post, now, 1))],
        now=now,
        context_tokens=limits.context,
        spare_tokens=limits.spare,
        preset=preset,
    )


def how_it_will_play(
    definition: Card | World, limits: Limits | None, preset: Preset = NO_PRESET
) -> list[str]:
    """Warnings for whoever installs it. Without `limits`, nothing is said of what fits."""
    card, world = (
        (definition, None) if isinstance(definition, Card) else (Card(name="Character"), definition)
    )
    warnings = [*_on_macros(list(_texts(card, world))), *_on_greetings(card)]
    if limits:
        warnings += _on_room(imagined(card, world, _PLAYER, "…", limits, preset))
    return warnings


def cut_in_words(cut: Cut, *, titled: bool = True) -> str:
    """Such as "the description (3,000 of 4,000 tokens are sent)"."""
    what = cut.what
    if cut.lore:
        what = f"the lore entry “{cut.lore.title[:60]}”" if titled else "a lore entry"
    if not cut.sent:
        return f"{what} (none of its {cut.whole:,} tokens are sent)"
    return f"{what} ({cut.sent:,} of {cut.whole:,} tokens are sent)"


def _books(card: Card, world: World | None) -> list[Lorebook]:
    return [book for book in (card.lore, world.lore if world else None) if book]


def _texts(card: Card, world: World | None) -> Iterator[str]:
    yield from (card.description, card.personality, card.speaking_style, card.boundaries)
    yield from (card.scenario, card.examples, card.system_prompt, card.post_history)
    yield from (*card.greetings, card.depth_prompt.text if card.depth_prompt else "")
    yield from (world.rules, world.setting) if world else ()
    for book in _books(card, world):
        yield from (entry.content for entry in book.entries if entry.enabled)


def _on_macros(texts: Sequence[str]) -> Iterator[str]:
    if unknown := unknown_macros(texts):
        yield (
            f"Greenroom does not know {_some(['{{' + name + '}}' for name in unknown])}. "
            "The model reads such macros as they are written, and players see no braces."
        )
    if any("<%" in text and "%>" in text for text in texts):
        yield "Its <% %> templates are scripts, and are never run."


def _on_greetings(card: Card) -> Iterator[str]:
    numbers = range(min(len(card.greetings), GREETINGS_READ))
    if not (blank := [str(n + 1) for n in numbers if not opening(card, n, _PLAYER).text]):
        return
    which = "Its greeting has" if len(card.greetings) == 1 else f"Greeting {blank[0]} has"
    which = f"Greetings {_some(blank)} have" if len(blank) > 1 else which
    yield (
        f"{which} nothing to read but a script's placeholder or markup, "
        "so the model will write that first scene."
    )


def _on_room(story: Story) -> Iterator[str]:
    first = lay_out(story)
    # A post that fills the history stands for a long story.
    filler = replace(story.head, text="… " * story.context_tokens)
    later = lay_out(replace(story, turns=[story.turns[0], filler]))
    at_once, in_time = (_authors_cuts(layout.cuts) for layout in (first, later))
    room = f"The model's context of {story.context_tokens:,} tokens"
    if first.carried.window_start and story.turns[0].text:  # not even in part
        at_once.append("the greeting")
    if at_once:
        yield f"{room} has no room for all of {_some(at_once)}."
    if in_time := [each for each in in_time if each not in at_once]:
        lead = "More is cut" if at_once else f"{room} holds it whole at first. Some is cut"
        yield f"{lead} as a story grows long: {_some(in_time)}."
    most = first.shares.history
    if large := [
        f"“{rule.title[:60]}”"
        for rule in story.lore.rules
        if not rule.constant and estimate_tokens(rule.content) > most
    ]:
        yield f"Some lore entries are too long ever to be sent whole: {_some(large)}."


def _authors_cuts(cuts: Sequence[Cut]) -> list[str]:
    """Keyed lore depends on the scene, and a post is the player's."""
    named = [cut_in_words(cut) for cut in cuts if not cut.lore and not cut.of_post]
    always_on = [cut for cut in cuts if cut.lore and cut.lore.constant]
    if len(always_on) <= 2:
        return [*named, *map(cut_in_words, always_on)]
    titles = _some([f"“{cut.lore.title[:40]}”" for cut in always_on if cut.lore], 3)
    return [*named, f"{len(always_on):,} always-on lore entries ({titles})"]


def _some(names: Sequence[str], most: int = NAMED) -> str:
    more = [f"{len(names) - most:,} more"] if len(names) > most else []
    return listed([*names[:most], *more])
