"""The kinds of row in the table, and how each is tried."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tests.cogs.rights.world import ABROAD, message_with_button, press
from tests.sim.discord.interactions import MODAL_SUBMIT, Interaction


@dataclass(frozen=True)
class Row:
    covers: str  # what the companion test calls it
    allowed: frozenset
    act: Callable  # (world, person, place, the answer to `after`)
    detail: str = ""
    at: str = "thread"
    given: Callable | None = None  # prepares the world
    after: "Row | None" = None  # the panel or form that this is on, which `holder` opens
    holder: str | None = None
    outlasts_rights: bool = False  # it only turns the pages of what its holder was given
    named: bool = False  # it names a thing, which for those without the right does not exist
    moot: frozenset = field(default_factory=frozenset)  # they have the right, but nothing to do
    shows: str = ""  # the holder of this marker must be shown it, or the row would prove nothing

    def __str__(self):
        return f"{self.covers} {self.detail}".strip()

    def but(self, **changes):
        return replace(self, **changes)

    def place(self, world, role):
        return world.abroad if role == ABROAD else getattr(world, self.at)


def _filled(value, world):
    return value(world) if callable(value) else value


def command(name, allowed, /, **options):
    async def act(world, person, place, _):
        given = {key: _filled(value, world) for key, value in options.items()}
        return await person.command(place, name, force=True, **given)

    return Row(f"/{name}", allowed, act, " ".join(options))


def menu(name, allowed, message):
    async def act(world, person, place, _):
        target = world.chatter_abroad if place is world.abroad else getattr(world, message)
        return await person.menu(target, name, force=True)

    return Row(f"menu {name}", allowed, act, message)


def button(action, allowed, *numbers):
    """Numbers that are given as text are the world's ids of that name."""

    async def act(world, person, place, _):
        ids = [getattr(world, n) if isinstance(n, str) else _filled(n, world) for n in numbers]
        custom_id = ":".join(map(str, ["gr", action, *ids]))
        return await press(person, message_with_button(place, custom_id), custom_id)

    return Row(f"button {action}", allowed, act, str([n for n in numbers if not callable(n)]))


def _held(covers, holder, after, act, detail=""):
    return Row(covers, frozenset({holder}), act, detail, after.at, after.given, after, holder)


def control(covers, holder, after, label=None):
    """A button of a private panel, or with no label the last choice in its select."""

    async def act(world, person, place, opened):
        panel = opened.message
        if label:
            found = next(each for each in panel.buttons if each.label.startswith(label))
            return await press(person, panel, found.custom_id)
        [select] = panel.selects
        return await press(person, panel, select.custom_id, [*select.options.values()][-1])

    return _held(covers, holder, after, act)


def form(covers, holder, after, **values):
    async def act(world, person, place, opened):
        opener, data = opened.modal.opener, opened.modal.submission(values)
        return await Interaction(person, opener.channel, MODAL_SUBMIT, data, opener.source).run()

    return _held(f"Form in {covers}", holder, after, act, f"after {after}")


def confirmation(covers, holder, after, label):
    return control(f"confirm in {covers}", holder, after, label).but(detail=f"after {after}")
