"""Whatever a user can run, press or submit has a row in the table."""

import ast
from pathlib import Path

from discord import app_commands, ui

import cogs
from cogs.client import Greenroom
from cogs.ui import views
from cogs.ui.forms import Form
from cogs.ui.views import OwnedView
from tests.cogs.rights.table import TABLE

OPENERS = {"Form": "Form", "LongForm": "Form", "confirm": "confirm"}
MADE_AT_RUN_TIME = {"Browser play"}


def commands(client: Greenroom):
    for each in client.tree.walk_commands():
        if isinstance(each, app_commands.Command):
            yield f"/{each.qualified_name}"
    for each in client.tree.get_commands():
        if isinstance(each, app_commands.ContextMenu):
            yield f"menu {each.name}"


def descendants(base):
    for each in base.__subclasses__():
        yield each
        yield from descendants(each)


def controls():
    for view in descendants(ui.view.BaseView):
        if view.__module__.startswith("cogs.") and view not in (OwnedView, Form):
            items = [f"{view.__name__}.{name}" for name in view.__view_children_items__]
            yield from items or [view.__name__]


def forms_and_confirmations():
    """Named after the function or method that opens each."""
    root = Path(cogs.__file__).parent
    for path in root.rglob("*.py"):
        module = ".".join(path.relative_to(root).with_suffix("").parts)
        for top in ast.parse(path.read_text(encoding="utf-8")).body:
            for function in top.body if isinstance(top, ast.ClassDef) else [top]:
                for node in ast.walk(function):
                    if isinstance(node, ast.Call) and getattr(node.func, "id", "") in OPENERS:
                        yield f"{OPENERS[node.func.id]} in {module}.{function.name}"


async def test_everything_has_a_row_and_every_row_is_of_something(server):
    existing = {
        *commands(server.client),
        *(f"button {name}" for name in views._handlers),
        *controls(),
        *forms_and_confirmations(),
        *MADE_AT_RUN_TIME,
    }
    assert {row.covers for rows in TABLE.values() for row in rows} == existing
