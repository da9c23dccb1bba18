"""Rules of the code's shape that import-linter and ruff cannot express."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

COGS = Path(__file__).parents[1] / "cogs"
MAY_USE_INTERNALS = {"gateway.py", "calls/session.py", "outbound/discordpy_hooks.py"}


def test_no_modules_import_each_other_in_a_circle():
    """Imports under TYPE_CHECKING and inside functions count."""
    graph = grimp.build_graph("bot", "cogs", cache_dir=None)
    imports = {each: graph.find_modules_directly_imported_by(each) for each in graph.modules}
    TopologicalSorter(imports).prepare()  # its error names the circle


def test_only_three_files_reach_the_clients_own_connections():
    """`client.http` and `client.ws` are discord.py's internals, though their names look public."""
    reaching = {
        path.relative_to(COGS).as_posix()
        for path in COGS.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute) and node.attr in ("http", "ws")
    }
    assert reaching <= MAY_USE_INTERNALS
