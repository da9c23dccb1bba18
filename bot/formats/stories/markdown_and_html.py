"""One timeline, to be read: as Markdown, or as a web page that needs nothing else."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from bot.formats.stories.file import StoryFile

_EMPHASIS = re.compile(r"(?<!\*)(\*{1,3})(?![\s*])([^*]+)(?<!\s)\1(?!\*)")
# Asterisks are left alone: they are how a story marks its actions.
_MARKDOWN = re.compile(r"[\\`_~<>\[\]#|&]|^[-=+]", re.MULTILINE)


def _runs(text: str) -> Iterator[tuple[int, str]]:
    """The text in pieces, each with the number of asterisks that were around it."""
    at = 0
    for match in _EMPHASIS.finditer(text):
        yield 0, text[at : match.start()]
        yield len(match[1]), match[2]
        at = match.end()
    yield 0, text[at:]


def _markdown(text: str) -> str:
    unindented = "\n".join(line.strip() for line in text.splitlines())
    return re.sub(r"(?<=\S)\n(?=\S)", "  \n", _MARKDOWN.sub(r"\\\g<0>", unindented))


_templates = Environment(
    loader=PackageLoader("bot.formats.stories"),
    autoescape=select_autoescape(["html.j2"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_templates.filters["runs"] = _runs
_templates.filters["markdown"] = _markdown
_templates.filters["label"] = lambda text: _markdown(" ".join(text.split())).replace("*", "\\*")


def write_markdown(story: StoryFile) -> bytes:
    return _render("story.md.j2", story)


def write_page(story: StoryFile) -> bytes:
    return _render("story.html.j2", story)


def _render(template: str, story: StoryFile) -> bytes:
    path = story.path()
    told = [t for t in path if t.kind.traits.exported and (t.text or t.direction)]
    days = [datetime.fromtimestamp(t.at, UTC).date().isoformat() for t in told if t.at]
    checkpoints: dict[int, list[str]] = {}
    for checkpoint in story.checkpoints:
        if not checkpoint.automatic:
            checkpoints.setdefault(checkpoint.turn, []).append(checkpoint.name)
    page = _templates.get_template(template).render(
        title=story.timelines[0].title,
        dates=" to ".join(dict.fromkeys(days[:1] + days[-1:])),
        turns=told,
        checkpoints=checkpoints,
    )
    return page.encode()
