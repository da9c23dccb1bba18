"""Markup meant for a browser, made into text that Discord can show.

Cards and models mix HTML with Markdown, and with angle brackets that are neither. This file tells
them apart, and `html_layout` lays out the HTML.
"""

import html
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from html.entities import html5

import regex

from bot.domain import html_layout
from bot.domain.html_layout import KEPT, SIGNS

CODE = r"```.*?(?:```|\Z)|``[^\n]{1,2000}?``|`[^`\n]++`"
MOST_TAGS = 5000  # any more are dropped unread, since parsing deep nests takes quadratic time
LONGEST_TAG = 8000  # that is held back while it arrives
MOST_OPEN_STYLES = 12  # a parser opens each of them again in every paragraph

_ATTRIBUTES = r"""(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>=]++|=){0,120}+"""
_ATTRIBUTES_SO_FAR = r"""(?:=\s*+"[^"]*+"?|=\s*+'[^']*+'?|[^<>=\n]++|\n(?!\n)|=){0,120}+"""
_PIECE = regex.compile(
    rf"""
      (?P<code>{CODE})
    | \\[<`&!\\]
    | <!--(?P<comment>.*?)(?:--!?>|\Z)
    # Markdown's own comments, as Chub's authors write them.
    | (?<=\A|\n)\[(?://|comment)\]:\ ?(?:\#|<>)\ ?[("'](?P<comment>[^\n]*?)[)"']?(?=\n|\Z)
    | (?<!!)\[\]\(\#\ ?['"]?(?P<comment>.{{0,4000}}?)(?:['"]\)|\)(?=\n|\Z)|\Z)
    | <(?P<data>initvar|updatevariable)>(?P<comment>.*?)(?:</(?P=data)>|\Z)  # for add-ons' scripts
    | <(?P<unread>style|script|svg)(?=[\s>])(?P<attributes>{_ATTRIBUTES})(?<!/)>
      (?:(?P<source>.*?)(?:</(?P=unread)\s*+>|\Z))
    | (?P<declaration><(?:!doctype|\?xml)[^<>]*+> | <\|(?-i:[A-Z]{{2,20}}):[^|\n]{{0,500}}+\|>\ ?
      | !\[[^\[\]\n]{{0,300}}+\]\[[^\[\]\n]{{1,80}}+\]
      | (?<=\A|\n)\[[^\[\]\n]{{1,80}}+\]:\ (?:https?|data):\S++)
    | <(?P<closing>/)?(?P<name>[^\W\d][\w.:'’-]{{0,60}}+)(?P<attributes>{_ATTRIBUTES})>
    | (?P<linked>\[)?!\[(?:[^\[\]\n]|\[[^\[\]\n]*+\]){{0,1000}}+\]
      \((?P<picture>(?:[^()\n]++|\([^()\n]*+\))*+)\)(?(linked)\]\([^()\s]*+\))
    | &(?P<entity>[a-z][a-z0-9]{{1,31}};|\#\d{{1,7}};|\#x[\da-f]{{1,6}};)
    """,
    regex.VERBOSE | regex.DOTALL | regex.IGNORECASE,
)
_CLOSED_CODE = r"(?P<code>`[^`\n]++`)"
_HALF = rf"""(?<!\\)<[a-z][\w:-]*+(?=[^<>=]{{0,80}}+=){_ATTRIBUTES_SO_FAR}\Z"""
_HALF_TAG = regex.compile(rf"{_CLOSED_CODE}|{_HALF}", regex.IGNORECASE)
_HALF_MARKUP = regex.compile(
    rf"""{_CLOSED_CODE} | {_HALF}
    | <(?:[/!?]|!-)?(?:[^\W\d][^<>\n]{{0,80}}+(?:\n\ ++[\w-]*+|(?<=<\w{{1,10}})\n)?)?\Z
    | <\|(?-i:[A-Z]{{2,20}}):[^|\n]{{0,500}}+\|?\Z
    | &\#?\w{{0,31}}+\Z | (?<=\A|\n|[.*"]\ )!\Z
    | \[?!\[[^\[\]\n]{{0,300}}+(?:\](?:\([^()\n]*+)?)?\Z
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_MAY_BE_CLOSED = re.compile(r"[\w-]++(?: [\w-]++){0,2}")
_MAY_HOLD_MARKUP = re.compile(r"<|!\[|&#?\w{1,32};|\[\]\(#|\[(?://|comment)\]:")
# A fence with no tags in it is a status block, where a comment is as hidden as anywhere.
_PLAIN_FENCE = re.compile(r"```(?!html|xml|svg|vue|md|markdown).*?(?:```|\Z)", re.DOTALL)
_FENCED_COMMENT = re.compile(r" ?<(?:!--.*?(?:-->|(?=```)|\Z)|!-?\Z)", re.DOTALL)
_CLOSING_TAG = re.compile(r"</([^\W\d][^<>\n]{0,80})>")
_ADDRESS = re.compile(r":\d+\Z|:\Z")  # the name in <t:1>, </play:1> or <https://…>
# What tells <a href=…> and <details open> from <a sigh escapes her>.
_HTML_ATTRIBUTES = re.compile(
    r"""(?:\s+(?:hidden|open|controls|autoplay|loop|muted|disabled|checked|selected|border
    |noshade|nowrap|allowfullscreen))*+\s*+/?\Z
    | .*?[\w-](?:=\S|\s?=\s?["'])""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_QUOTED_ATTRIBUTE = re.compile(r"""\s++[\w-]++=["']|\s*+/\Z""")
_PICTURE_TITLE = re.compile(r"""\s(?:"[^"]*"|'[^']*'|=\d*x\d*)\Z""")


def readable(text: str, *, comments: bool = False) -> str:
    """`text` without tags, styles, scripts, entities or pictures.

    Comments and hidden elements go too, unless `comments` keeps them for the model.
    """
    text = text if comments else _without_fenced_comments(text)
    if not _MAY_HOLD_MARKUP.search(text) or not (page := _Page(text)).has_markup:
        return text
    return html_layout.text_of(page.html, page.kept, page.css, comments=comments)


def readable_so_far(text: str, *, last: bool = False) -> str:
    """`readable` for a text that is still being written.

    Markup that has only begun is held back. So is a tag that may yet be closed, unless this is
    the `last` of a text that was cut off.
    """
    if not (any(sign in text for sign in ("<", "&", "![", "[]", "[/", "[c")) or text.endswith("!")):
        return text
    text = without_half_markup(_without_fenced_comments(text))
    if not (page := _Page(text, growing=not last)).has_markup:
        return text
    shown = html_layout.text_of(page.html, page.kept, page.css, comments=False)
    # Open tags leave open marks, as Markdown does, and a line that has ended is seen to have.
    words = text.rstrip()
    shown = shown if words.endswith(tuple(">*_~|")) else shown.rstrip("*_~|")
    return shown + text[len(words) :]


def _without_fenced_comments(text: str) -> str:
    def cleared(fence: re.Match[str]) -> str:
        return fence[0] if "</" in fence[0] else _FENCED_COMMENT.sub("", fence[0])

    return _PLAIN_FENCE.sub(cleared, text) if "<!" in text and "```" in text else text


def without_half_markup(text: str, *, surely: bool = False) -> str:
    """Cuts off a tag, entity or picture that lacks its end. `surely` spares what may be prose."""
    pattern = _HALF_TAG if surely else _HALF_MARKUP
    for found in pattern.finditer(text, max(0, len(text) - LONGEST_TAG)):
        if not found["code"]:
            return text[: found.start()]
    return text


def pictures_in(text: str) -> list[str]:
    """The sources of its pictures, in order."""
    if not _MAY_HOLD_MARKUP.search(text) or not (page := _Page(text)).has_markup:
        return []
    return html_layout.pictures_of(page.html, page.css)


class _Page:
    """A text as HTML alone: all that is not markup has been escaped, or put by in `kept`."""

    def __init__(self, text: str, *, growing: bool = False) -> None:
        self._growing = growing
        self._has_head = "<head>" in text
        text = SIGNS.sub("", text).replace("\r\n", "\n")
        self.has_markup = False
        self.kept: list[str] = []
        self.css = ""
        self._closed = {name.strip().lower() for name in _CLOSING_TAG.findall(text)}
        self._tags = 0
        self._open_styles: Counter[str] = Counter()
        parts = []
        done = at = 0
        while piece := _PIECE.search(text, at):
            at = piece.end()
            if piece["code"]:
                self.kept.append(piece[0])
                markup = KEPT.format(len(self.kept) - 1)
            elif (found := self._markup(piece)) is not None:
                markup, self.has_markup = found, True
            else:
                at = piece.end("name") if piece["name"] else at
                continue
            parts += [html.escape(text[done : piece.start()], quote=False), markup]
            done = at
        self.html = "".join(parts) + html.escape(text[done:], quote=False)

    def _markup(self, piece: regex.Match[str]) -> str | None:
        """None if the piece is text after all."""
        if piece["name"]:
            return self._counted(self._tag(piece))
        if piece["comment"] is not None:
            return self._counted(f"<!--{html.escape(piece['comment'])} -->")
        if piece["picture"] is not None:
            source = _PICTURE_TITLE.sub("", piece["picture"].strip()).strip().strip("<>")
            return self._counted(f'<img src="{html.escape(source)}">')
        if piece["entity"]:
            return _entity(piece["entity"])
        if piece["unread"] and piece["unread"].lower() == "style":
            self.css += piece["source"]
        return html_layout.GONE if piece["unread"] or piece["declaration"] else None

    def _counted(self, tag: str | None) -> str | None:
        self._tags += bool(tag)
        return html_layout.GONE if tag and self._tags > MOST_TAGS else tag

    def _tag(self, piece: regex.Match[str]) -> str | None:
        name, attributes, closing = piece["name"].lower(), piece["attributes"], piece["closing"]
        if _ADDRESS.search(name):
            return None
        if name == "img" and attributes.lstrip().startswith("="):
            return f"<img src{attributes}>"
        is_html = name in html_layout.ELEMENTS and _HTML_ATTRIBUTES.match(attributes)
        if is_html and name in html_layout.STYLES and not self._may_style(name, bool(closing)):
            return ""
        if is_html and name in html_layout.PARSED:
            return f"<{closing or ''}{name}{attributes}>"
        if name == "title" and self._has_head:
            name = "template"  # a page's title is no part of the page
        if is_html or closing or self._is_made_up(name, attributes):
            # Under another name, the parser gives <head> or <textarea> no meaning of its own.
            name = html_layout.OTHER + name
            if attributes.endswith("/") or name in html_layout.EMPTY:
                return html_layout.GONE
            return f"</{name}>" if closing else f"<{name} {attributes}>"
        may_be_closed = self._growing and _MAY_BE_CLOSED.fullmatch(name + attributes)
        return html_layout.GONE if may_be_closed else None

    def _is_made_up(self, name: str, attributes: str) -> bool:
        """As <status> is when it is closed, but not <sighs>."""
        return (
            (name in self._closed and name not in html_layout.ELEMENTS)
            or (name + attributes[:80]).strip().lower() in self._closed
            or bool(_QUOTED_ATTRIBUTE.match(attributes))
        )

    def _may_style(self, name: str, closing: bool) -> bool:
        if closing:
            self._open_styles[name] = max(0, self._open_styles[name] - 1)
        elif self._open_styles.total() < MOST_OPEN_STYLES:
            self._open_styles[name] += 1
        else:
            return False
        return True


def _entity(name: str) -> str | None:
    if name[0] != "#" and name not in html5:
        return None
    character = SIGNS.sub("", html.unescape(f"&{name}")).replace("\xa0", " ")
    return "\\" + character if character in tuple("*_|~`") else html.escape(character)


_MARKDOWN_IN_NAME = re.compile(
    r"""
      [*`\\] | (?<![^\W_])_ | _(?![^\W_])
    | (?<![^|])\| | \|(?![^|]) | (?<![^~])~ | ~(?![^~])  # doubled, or able to join a neighbour
    | \A(?:>|\#(?=\#{0,2}(?:\s|\Z))|-(?=\#?\s))
    | <(?=[^\s\d]) | &(?=\#?\w+;) | \[(?=.*\]\() | \](?=\()
    """,
    re.VERBOSE,
)
_NUMBERED = re.compile(r"\A(\d+)\.(?=\s)")


def escape_names(text: str, names: Sequence[str]) -> str:
    """`text` in which these names format nothing. Code is left alone."""
    escaped = {name: escaped_name(name) for name in names}
    escaped = {name: safe for name, safe in escaped.items() if safe != name and name in text}
    if not escaped:
        return text
    # Those that are escaped already come first, and stay as they are.
    forms = sorted([*escaped.values(), *escaped], key=len, reverse=True)
    pattern = "|".join([*map(regex.escape, forms), CODE, r"\\.", r"https?://[^\s<>|*]++"])
    return regex.sub(pattern, lambda found: escaped.get(found[0], found[0]), text, flags=regex.S)


@lru_cache(maxsize=1024)
def escaped_name(name: str) -> str:
    return _NUMBERED.sub(r"\1\\.", _MARKDOWN_IN_NAME.sub(r"\\\g<0>", name))
