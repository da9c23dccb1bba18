"""The templates that hold every word Greenroom itself says to a model."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.domain.base import time_span
from bot.domain.names import listed

# Users' text only ever enters as a value, so none of it is run as a template.
_templates = Environment(
    loader=PackageLoader("bot.prompt"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters["span"] = time_span
_templates.filters["listed"] = listed
_BLANK_LINES = re.compile(r"\n\n\n+")  # with a literal start, the search is far quicker


def render(template: str, /, **values: object) -> str:
    found = _templates.get_template(f"{template}.j2")
    # Merging Jinja's globals into the values would take longer than most templates do.
    text = "".join(found.root_render_func(found.new_context(values, shared=True)))
    return _BLANK_LINES.sub("\n\n", text).strip()


def compile_templates() -> None:
    """Or the first replies would wait for it."""
    for name in _templates.list_templates(["j2"]):
        _templates.get_template(name)
