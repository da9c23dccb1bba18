"""What ties a sequel to the story before it. None of that story's text is copied."""

from bot.domain.base import Value

STORIES_KNOWN = 3  # back from a sequel


class Follows(Value):
    """The story is read afresh for each reply, so what is erased there is gone here too."""

    timeline_id: int
    turn_id: int  # its head at the time
    first: int = 0  # the depth from which the player could read it
    audience: int | None = None  # of its place, if it had one
    told_from: int = 0  # the depth from which that audience could read it
    shared: bool = False  # it holds other players' words
    by_scenario: bool = True  # the first story began from the card's scenario

    def open_from(self, audience: int | None, *, alone: bool, consents: bool) -> int | None:
        """The depth from which it may be told before that audience, as a memory may."""
        if alone or (consents and not self.shared):
            return self.first
        return self.told_from if audience is not None and audience == self.audience else None
