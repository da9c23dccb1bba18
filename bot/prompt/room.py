"""What a character in a bound channel is told of the room. None of it is in the prompt's prefix."""

from collections.abc import Sequence

from bot.domain.chat import Message, clip_tokens, estimate_tokens
from bot.domain.chatter import LONGEST_LINE, Line, shortened
from bot.domain.exchanges import rounds
from bot.domain.hails import is_played
from bot.domain.setups import Player
from bot.domain.turns import Turn
from bot.prompt.manner import unanswered_posts
from bot.prompt.players import Role, roles
from bot.prompt.render import render
from bot.prompt.story import Insert, Story

CROWD, PRESENT_TURNS = 4, 8  # of more players, only those who posted within so many turns count
PERSONAS_SHARE, TALK_SHARE = 0.1, 0.2  # of the prompt, at most
LEAST_LINE = 40  # characters

# Square brackets are the prompt's sign of guidance, and curly quotes its fence.
_HARMLESS = str.maketrans("[]［］【】“”", '()()()""')


def present(story: Story) -> Sequence[Player]:
    """The players whom the character has to know about now."""
    players = story.setup.players
    if story.overheard and story.joins_in:
        talking = {each.author_id for each in story.overheard.lines}
        return [each for each in players if each.user_id in talking]
    if not story.in_channel or len(players) <= CROWD:
        return players
    lately = {turn.author_id for turn in story.conversation[-PRESENT_TURNS:]}
    lately.add(story.head.author_id)
    return [each for each in players if each.user_id in lately] or players[:1]


def is_small_talk(story: Story) -> bool:
    """Whether a line or two is the right answer, where nobody has chosen a length or a chat."""
    settings = story.settings
    if not story.in_channel or settings.style == "chat" or settings.length != "medium":
        return False
    if story.binding == "when it fits":
        return True
    said = [post.text for post in unanswered_posts(story)]
    return bool(said) and all(
        0 < len(text) <= LONGEST_LINE and not is_played(text) for text in said
    )


def settled_roles(story: Story) -> list[Role]:
    """Those in the prefix. A channel has only {{user}} there, so that arrivals leave it alone."""
    return _roles_of(story, story.setup.players[:1]) if story.in_channel else story.roles


def room_notes(story: Story, tokens: int) -> list[Insert]:
    """To go before the posts that are being answered. `tokens` is the whole prompt's size."""
    if not story.in_channel:
        return []
    guests = [each for each in present(story) if each != story.setup.players[0]]
    personas = []
    for player in guests:
        told = render("personas", roles=_roles_of(story, [player]))
        told = told.replace("{{char}}", story.card.called).replace("{{user}}", player.name)
        personas += [told] if told else []
    each_has = int(tokens * PERSONAS_SHARE) // max(len(personas), 1)
    personas = [clip_tokens(each, each_has) for each in personas]
    text = "\n\n".join(filter(None, [*personas, _overheard(story, int(tokens * TALK_SHARE))]))
    posts = [] if story.joins_in or story.privately else rounds(story.witnessed)[-1].posts
    depth = sum(turn.depth >= posts[0].depth for turn in story.witnessed) if posts else 0
    return [Insert(depth, Message("user", text))] if text else []


def as_joined_in(turn: Turn) -> Message:
    """As a note, since what it answered is gone. It would read as an answer to the post before."""
    return Message("user", render("joined_in", turn=turn))


def _fenced(text: str, longest: int) -> str:
    return shortened(text, longest).translate(_HARMLESS)


def _overheard(story: Story, tokens: int) -> str:
    """In a small context every line is shortened, until they fit."""
    if story.overheard is None:
        return ""
    found = story.overheard
    longest = max((len(each.text) for each in found.all_lines), default=0)

    def shown(line: Line) -> dict[str, str]:
        return {"name": _fenced(line.name, LEAST_LINE), "text": _fenced(line.text, longest)}

    quoted = {line.message_id for _, line in found.quotes}
    while True:
        text = render(
            "overheard",
            char=story.card.called,
            lines=[
                shown(each) | {"cause": each == found.cause}
                for each in found.lines
                if each.message_id not in quoted
            ],
            quotes=[shown(line) | {"writer": _fenced(by, LEAST_LINE)} for by, line in found.quotes],
            earlier_take=_fenced(found.earlier_take, LEAST_LINE * 10),
        )
        if estimate_tokens(text) <= tokens or longest <= LEAST_LINE:
            return clip_tokens(text, tokens)
        longest = longest * 2 // 3


def _roles_of(story: Story, players: Sequence[Player]) -> list[Role]:
    return roles(story.setup.but(players=tuple(players)), story.conversation)
