"""Several stories side by side, and what each character should know in each of them."""

from dataclasses import dataclass, field

from bot.domain.realms import Actor, Place


@dataclass(eq=False)
class Spot:
    """A timeline, known by its place."""

    owner: Actor
    place: Place
    story: int
    consents: set = field(default_factory=set)  # user ids
    had_guest: bool = False  # who can still read its thread
    path: list = field(default_factory=list)  # turn ids, by the parent walk
    setup: object = None


@dataclass(eq=False)
class Fact:
    mark: str
    actor: Actor
    persona: int
    witnesses: set
    story: int | None
    post: int | None = None  # the turn that said it
    hung: dict = field(default_factory=dict)  # audiences, by the turn that a telling hangs on
    kept: bool = False
    pinned: bool = False
    gone: bool = False


class World:
    def __init__(self):
        self.spots, self.facts = [], []
        self.said = {}  # a post's mark: its turn, and the fact that it reveals

    def held(self, turn):
        return turn is None or any(turn in spot.path for spot in self.spots)

    def live(self, *, kept=None):
        facts = [fact for fact in self.facts if not fact.gone and any(map(self.held, fact.hung))]
        return [fact for fact in facts if kept in (None, fact.kept)]

    def keep(self, fact):
        fact.kept = True
        audiences = {spot.place.audience for spot in self.spots if spot.story == fact.story}
        for turn, audience in list(fact.hung.items()):
            if fact.post and self.held(turn) and audiences == {audience}:
                fact.hung[fact.post] = fact.hung.pop(turn)

    def why(self, fact, spot, character):
        """What lets a fact into that character's prompt there, or what keeps it out."""
        player = spot.setup.player(fact.actor.user_id)
        if fact.gone or not fact.hung:
            return "out: gone"
        if fact.actor.realm != spot.owner.realm:
            return "out: realm"
        if player is None:
            return "out: user"
        if player.persona.identity != fact.persona:
            return "out: persona"
        if character not in fact.witnesses:
            return "out: witness"
        if fact.story == spot.story:
            return "in: path" if fact.hung.keys() & set(spot.path) else "out: path"
        audiences = [audience for turn, audience in fact.hung.items() if self.held(turn)]
        if not fact.kept:
            return "out: waiting"
        if not audiences:
            return "out: undone"
        if spot.place.private and len(spot.setup.players) == 1 and not spot.had_guest:
            return "in: alone"
        if spot.place.audience in audiences:
            return "in: audience"
        return "in: consent" if player.user_id in spot.consents else "out: audience"

    def recallable(self, spot, character):
        return [fact for fact in self.facts if self.why(fact, spot, character).startswith("in")]

    def knowable(self, spot, character):
        heard = {
            mark
            for mark, (turn, fact) in self.said.items()
            if turn in spot.path and character in fact.witnesses
        }
        return heard | {fact.mark for fact in self.recallable(spot, character)}
