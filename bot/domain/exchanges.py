"""Who is talking with whom, where a post names no character."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from bot.domain.addressing import addressed, calls, named
from bot.domain.asides import Meaning, meaning_of
from bot.domain.safety.ai_questions import asks_if_ai
from bot.domain.safety.checks import shows_distress
from bot.domain.setups import Setup
from bot.domain.turns import Turn

ROUNDS_BACK = 6  # a player who last posted before those joins the latest exchange instead
LONGEST_ANSWER = 160  # characters; a longer post does more than answer another player
GESTURE_WORDS = 4  # as in *I pat my pocket*; a longer action is for the scene
MONOLOGUE = 8  # replies by one character, after which another joins in

_ACTION = re.compile(r"\*[^*]+\*|\b_[^_]+_\b")

Names = Mapping[int, Sequence[str]]


def needs_care(text: str) -> bool:
    """Such words reach the model, whomever they are said to."""
    return shows_distress(text) or asks_if_ai(text, aside=True)


def is_to_player(setup: Setup, user_id: int, replied_to: int | None, aside: str) -> bool:
    """Whether words out of character are for another player. `replied_to` is a user."""
    others = {
        player.user_id: [name for p in player.personas for name in (p.name, p.proxy, p.formerly)]
        for player in setup.players
        if player.user_id != user_id
    }
    if not (replied_to in others or calls(aside, others)):
        return False
    return not (named(aside, {each.id: [each.name] for each in setup.cast}) or needs_care(aside))


def _only_answers(text: str) -> bool:
    """A few words that ask nothing. In doubt a character replies, since silence is worse."""
    if len(text) > LONGEST_ANSWER or any(mark in text for mark in "?？؟¿"):
        return False
    if any(len(action.split()) > GESTURE_WORDS for action in _ACTION.findall(text)):
        return False
    words = _ACTION.sub("", text).strip()
    return bool(words) and meaning_of(words) not in (Meaning.QUESTION, Meaning.UNCLEAR)


@dataclass
class Round:
    """A run of posts, and the replies that followed it."""

    posts: list[Turn] = field(default_factory=list)
    replies: list[Turn] = field(default_factory=list)


def rounds(path: Sequence[Turn]) -> list[Round]:
    found = [Round()]
    for turn in path:
        if turn.by_character:
            found[-1].replies.append(turn)
        elif turn.by_player:
            found += [Round()] if found[-1].replies else []
            found[-1].posts.append(turn)
    return found


@dataclass(frozen=True)
class Exchanges:
    path: Sequence[Turn]  # its latest turns
    cast: Names
    players: Names  # by user, with their proxies' names
    narrator: int | None = None
    replied_to: Mapping[int, int | None] = field(default_factory=dict)  # the user, by post

    def partners(self, posts: Sequence[Turn]) -> list[int]:
        """Who answers those posts, if they address nobody."""
        spoken_of = [each for post in posts for each in self._spoken_of(post)]
        writers = dict.fromkeys(post.author_id for post in posts) or [None]
        return spoken_of or list(filter(None, map(self._partner, writers)))

    def _partner(self, user_id: int | None) -> int | None:
        """The character who last answered or named that player, or else who last spoke."""
        latest = None
        own = {0: self.players.get(user_id or 0, ())}
        for each in reversed(rounds(self.path)[-ROUNDS_BACK - 1 :]):
            theirs = any(post.author_id == user_id for post in each.posts)
            for reply in self._in_exchange(each):
                if theirs or named(reply.text, own):
                    return reply.character_id
                latest = latest or reply.character_id
        return latest

    def between_players(self, posts: Sequence[Turn]) -> int:
        """How many of the posts, from the first on, speak to another player or answer that."""
        to_answer: set[int] = set()
        for count, post in enumerate(posts):
            if len(self.players) < 2 or self._concerns_cast(post):
                return count
            if listeners := self._listeners(post):
                to_answer = listeners
            elif post.author_id in to_answer and _only_answers(post.text):
                to_answer.remove(post.author_id)
            else:
                return count
        return len(posts)

    def _spoken_of(self, post: Turn) -> list[int]:
        """The characters that a line to another player is about."""
        return named(post.text, self.cast) if self._listeners(post) else []

    def _concerns_cast(self, post: Turn) -> bool:
        if (
            post.direction
            or post.is_roll
            or post.character_id in self.cast
            or needs_care(post.text)
        ):
            return True
        return bool(named(post.text, self.cast) or addressed(post.text, self.cast))

    def _listeners(self, post: Turn) -> set[int]:
        """The other players whom it plainly speaks to. A glance at one is not enough."""
        others = {user: names for user, names in self.players.items() if user != post.author_id}
        called = addressed(post.text, others, plainly=True) if others else []
        return others.keys() & {*called, self.replied_to.get(post.id)}

    def _in_exchange(self, each: Round) -> Iterator[Turn]:
        """Latest first, without a narrator who took a direction or someone who only joined in."""
        directed = any(post.direction for post in each.posts)
        for reply in reversed(each.replies):
            unasked = (directed and reply.character_id == self.narrator) or (
                reply is not each.replies[0] and self._ends_monologue(reply)
            )
            if reply.character_id in self.cast and not (unasked and not self._asked(reply, each)):
                yield reply

    def _ends_monologue(self, reply: Turn) -> bool:
        before = [t.character_id for t in self.path if t.by_character and t.depth < reply.depth]
        return len(before) >= MONOLOGUE and len(set(before[-MONOLOGUE:])) == 1

    def _asked(self, reply: Turn, each: Round) -> bool:
        before = [turn for turn in (*each.posts, *each.replies) if turn.depth < reply.depth]
        return reply.is_unprompted or any(
            reply.character_id in (turn.character_id, *addressed(turn.text, self.cast))
            for turn in before
        )
