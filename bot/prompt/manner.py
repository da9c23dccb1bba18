"""What Greenroom itself says of a reply's form and length, and how much room the reply gets.

A direction goes first, then a standing note, the story's settings, the card and the preset.
Greenroom's defaults are said only where none of those could have spoken. Whether a note goes
against a setting is for the model to judge: the settings are said as yielding to it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from bot.domain.chat import estimate_tokens
from bot.domain.exchanges import rounds
from bot.domain.story_settings import StorySettings, Style
from bot.domain.styles import is_scene
from bot.domain.turns import Turn
from bot.prompt import token_budget
from bot.prompt.asks import LONG_REPLY, Asks, asks_of, together
from bot.prompt.chatting import Texting, texting_in
from bot.prompt.story import Story

RECENT_TURNS = 12
DIRECTIONS_READ = 10

_AS_USUAL = StorySettings()


@dataclass(frozen=True)
class Manner:
    settings: StorySettings
    directed: bool
    held_to: Style  # what the reply is made to keep to
    usual_form: bool  # nothing speaks to the form, so Greenroom's default is said
    usual_length: bool
    is_named: bool  # somebody has named a length or a form
    asked_tokens: int  # for a length that a card, a note or a direction names
    kept_tokens: int  # for one that lasts. The history gives way to it, and never grows back
    presets_length: bool  # nothing that goes before the preset speaks to the length
    presets_form: bool
    most_tokens: int  # where the context has room for them
    texting: Texting | None = None  # in a chat
    matches_length: bool = False  # it is to be about as long as what it answers
    ceiling: int | None = None  # on its tokens, where it is to be very short

    @property
    def is_chosen(self) -> bool:
        """Whether the settings say how to write."""
        names = ("length", "style", "tense", "point_of_view", "language")
        return any(getattr(self.settings, name) != getattr(_AS_USUAL, name) for name in names)


def manner_of(story: Story, lore: Iterable[str] = ()) -> Manner:
    """`lore` is what this request holds of it. That comes and goes, so it changes no words."""
    card, preset, settings = story.card, story.preset, story.settings
    directions = [story.hint, *(post.direction for post in unanswered_posts(story))]
    noted = asks_of(story.setup.standing_note)
    players = together([noted, *map(asks_of, directions)])
    authors = together(map(asks_of, filter(None, _authored(story))))
    others = together(map(asks_of, [*_constant_lore(story), *_said_by_players(story)]))
    yields = any([story.setup.standing_note, *directions])

    prompts = [each.text for each in preset.prompts if each.enabled and not each.is_marker]
    instructed = any([card.system_prompt, card.post_history, card.depth_prompt, *prompts])
    free = not (instructed or yields or authors.anything or others.anything)
    sample = _sample(story)
    usual_length = free and estimate_tokens(sample) <= token_budget.REPLY_TOKENS["medium"]

    over_preset = Asks() if story.own_preset and preset.prompts else authors
    cards = None if settings.length == "short" else over_preset.tokens
    kept = cards if noted.tokens is None else noted.tokens
    asked = cards if players.tokens is None else players.tokens
    unset = settings.length == "medium"
    most = 0
    if (unset or players.tokens) and not preset.reply_tokens:
        named = together([authors, others, *map(asks_of, [*prompts, *lore])]).tokens
        most = max(0 if usual_length else LONG_REPLY, named or 0)
    everyone = together([players, authors, others])
    lasting = together([noted, over_preset])  # a preset says the form in its prefix
    manner = Manner(
        settings=settings,
        directed=any(directions),
        held_to="as written" if yields or story.aloud else settings.style,
        usual_form=free and settings.style == "as written" and (not sample or is_scene(sample)),
        usual_length=usual_length and unset and not preset.reply_tokens,
        is_named=everyone.tokens is not None or everyone.form,
        asked_tokens=0 if story.aloud else asked or 0,
        kept_tokens=0 if story.aloud else kept or 0,
        presets_length=unset and asked is None,
        presets_form=(settings.style, settings.tense) == ("as written", "as written")
        and not (lasting.form or lasting.tense),
        most_tokens=0 if story.aloud else most,
    )
    if not (texting := texting_in(story)):
        return manner
    # A chat goes before the card's and the server's length, unless it is the card's own choice.
    by_preset = story.own_preset and (preset.reply_tokens or together(map(asks_of, prompts)).tokens)
    by_card = settings.cards_style == "chat" and authors.tokens
    if not unset or by_preset or by_card:
        return replace(manner, texting=texting, usual_length=False)
    return replace(
        manner,
        texting=texting,
        matches_length=True,
        usual_length=False,
        presets_length=False,
        asked_tokens=players.tokens or 0,
        kept_tokens=noted.tokens or 0,
        ceiling=None if yields else texting.most_tokens,
    )


def unanswered_posts(story: Story) -> Iterator[Turn]:
    """What has been posted since this character last spoke. In a channel, others answered most."""
    if story.in_channel:
        latest = rounds(story.conversation[-RECENT_TURNS:])[-1]
        answered = story.joins_in or any(map(story.is_own, latest.replies))
        return iter(() if answered else latest.posts)
    since = takewhile(
        lambda turn: not story.is_own(turn), reversed(story.conversation[-RECENT_TURNS:])
    )
    return (turn for turn in since if not turn.by_character)


def _constant_lore(story: Story) -> Iterator[str]:
    """Whether or not it fires this time. A gated secret is of the story, and says nothing here."""
    return (r.content for r in story.lore.rules if r.constant and not r.decorators.unlock)


def _authored(story: Story) -> Iterator[str]:
    card, world = story.card, story.world
    yield from (card.description, card.personality, card.speaking_style, card.boundaries)
    yield from (card.scenario, card.system_prompt, card.post_history)
    yield card.depth_prompt.text if card.depth_prompt else ""
    yield from (world.rules, world.setting) if world else ()


def _said_by_players(story: Story) -> Iterator[str]:
    """An earlier direction may have been meant to last."""
    for player in story.setup.players:
        yield from filter(None, (player.persona.description, player.persona.boundaries))
    yield from [turn.direction for turn in story.conversation if turn.direction][-DIRECTIONS_READ:]


def _sample(story: Story) -> str:
    """The author's own writing, which shows a form and a length without naming them."""
    card, number = story.card, story.setup.greeting or 0
    if not story.setup.witnessed(story.character_id, 0):
        number = 0  # the story opened with another card's
    return (
        "".join(card.greetings[number : number + 1] or card.greetings[:1]) or card.examples[:1000]
    )
