"""Lays out HTML in Discord's Markdown. `markup` is the way in."""

import html
import re
from collections.abc import Sequence
from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

DEEPEST = 80
MOST_HIDING_RULES = 50

# Noncharacters stand for what can be written only once its neighbours are known.
SIGNS = re.compile("[\0\ud800-\udfff\ufdd1-\ufddf]")
KEPT = "\ufdd1{}\ufdd2"  # text that is put back untouched, by its number
GONE, _LINE, _PARAGRAPH, _BREAK = "\ufdd3", "\ufdd4", "\ufdd5", "\ufdd6"
_BOLD, _ITALIC, _UNDERLINE, _STRIKE, _SPOILER = "\ufdd7", "\ufdd8", "\ufdd9", "\ufdda", "\ufddb"
_INDENT = "\ufddc"
_WRITTEN = {_BOLD: "**", _ITALIC: "*", _UNDERLINE: "__", _STRIKE: "~~", _SPOILER: "||"}

OTHER = "x-"  # comes before the name of an element that the parser is not to know


def _names(names: str, prefix: str = "") -> set[str]:
    return {prefix + name for name in names.split()}


_MARKS = {
    **dict.fromkeys(_names("b strong th dt summary legend caption h4 h5 h6"), _BOLD),
    **dict.fromkeys(_names("i em cite dfn var"), _ITALIC),
    **dict.fromkeys(_names("u ins"), _UNDERLINE),
    **dict.fromkeys(_names("s del strike"), _STRIKE),
    f"{OTHER}spoiler": _SPOILER,
}
_PARAGRAPHS = _names("p blockquote table details figure fieldset dl")
_LINES = _names(
    "div section article aside header footer main nav center address figcaption summary legend "
    "caption dt dd li tr ul ol h1 h2 h3 h4 h5 h6 hr pre marquee"
)
_FLOWING = _names("p li td th summary h1 h2 h3 h4 h5 h6")  # an indented line runs on in these
_UNSEEN = "audio video iframe object canvas template select datalist noscript rp"
_VOID = "area base col embed input link meta param source track wbr"
_PLAIN = "html head body title form textarea option optgroup colgroup picture map dialog menu"

STYLES = _names("a b big code em font i nobr s small strike strong tt u")
PARSED = (
    {name for name in _MARKS if not name.startswith(OTHER)}
    | STYLES
    | _PARAGRAPHS
    | _LINES
    | _names("span br img td thead tbody tfoot q kbd samp sub sup mark abbr time label button")
    | _names("ruby rt progress meter bdi bdo blink")
)
ELEMENTS = PARSED | _names(f"{_UNSEEN} {_VOID} {_PLAIN} svg")
EMPTY = _names(_VOID, OTHER)
_NEVER_SHOWN = _names(_UNSEEN, OTHER)

_GAPS = f"{GONE}{_LINE}{_PARAGRAPH}{_BREAK}"
_BLANK = f" \t\n\r\xa0{_GAPS}"
_GAP = re.compile(rf"(?<!\s)\s*+[{_GAPS}][\s{_GAPS}]*+")
_LEAD = re.compile(rf"(?:{_INDENT}|(?:>|>>>|-?#{{1,3}}|-|\d{{1,9}}\.) )*+")
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_CSS_MARKS = {
    _BOLD: re.compile(r"font-weight\s*:\s*(?:bold|[6-9]00)", re.IGNORECASE),
    _ITALIC: re.compile(r"font-style\s*:\s*italic", re.IGNORECASE),
}
_STAR = re.compile(r"(?<![*\\])\*(?!\*)")


def text_of(page: str, kept: Sequence[str], css: str, *, comments: bool) -> str:
    body = _body(page, css)
    layout = _Layout(kept, comments=comments)
    text = _settled(layout.inside(body, 0, flowing=False))
    text = "\n".join(map(_with_marks, text.split("\n"))).replace(_INDENT, " ")
    return layout.restored(text)


def pictures_of(page: str, css: str) -> list[str]:
    pictures = []
    waiting = [_body(page, css)]
    while waiting:
        node = waiting.pop()
        if node.tag == "img" and (source := (node.attributes.get("src") or "").strip()):
            pictures.append(source)
        shown = [child for child in node.iter() if child.is_element_node and not _is_hidden(child)]
        waiting += reversed(shown)
    return pictures


def _body(page: str, css: str) -> LexborNode:
    tree = LexborHTMLParser(f"<!doctype html><body>{page}")
    for selector in _hiding_selectors(css)[:MOST_HIDING_RULES]:
        with suppress(SelectolaxError):
            for node in tree.css(selector):
                node.attrs["hidden"] = ""
    assert tree.body
    return tree.body


def _hiding_selectors(css: str) -> list[str]:
    """Those of a class or an id that no rule shows again, as one for a tab or a wide screen may."""
    hiding, showing = [], set[str]()
    depth, selectors = 0, ""
    for text, brace in re.findall(r"([^{}]*+)([{}]|\Z)", css):
        if brace == "{":
            depth, selectors = depth + 1, text.rpartition("*/")[2]
            continue
        if depth == 1 and _NOT_DISPLAYED.search(text):
            hiding += [each.strip() for each in selectors.split(",")]
        elif "display" in text or "visibility" in text:
            showing.update(re.findall(r"[.#][\w-]+", selectors))
        depth, selectors = max(0, depth - 1), ""
    simple = [each for each in hiding if re.fullmatch(r"[a-z]*[.#][\w-]+", each)]
    return [each for each in simple if each.lstrip("abcdefghijklmnopqrstuvwxyz") not in showing]


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attributes
    return "hidden" in attributes or bool(_NOT_DISPLAYED.search(attributes.get("style") or ""))


class _Layout:
    def __init__(self, kept: Sequence[str], *, comments: bool) -> None:
        self._kept = list(kept)
        self._comments = comments

    def restored(self, text: str) -> str:
        return re.sub(KEPT.format(r"(\d+)"), lambda found: self._kept[int(found[1])], text)

    def inside(self, parent: LexborNode, depth: int, *, flowing: bool) -> str:
        parts: list[str] = []
        previous = ""  # the element just before, if nothing lies between
        for node in parent.iter(include_text=True):
            if node.is_text_node:
                text = node.text_content or ""
                text = _unindented(text, flowing) if depth else text
            elif node.is_comment_node:
                text = self._comment(html.unescape(node.comment_content or ""))
            else:
                text = self._element(node, depth + 1, flowing)
                if previous and previous[0] == (node.tag or "")[0]:
                    text = _between(previous, parts[-1], text) + text
            previous = node.tag or "" if node.is_element_node else ""
            parts.append(text)
        return "".join(parts)

    def _keep(self, text: str) -> str:
        self._kept.append(SIGNS.sub("", self.restored(text)))
        return KEPT.format(len(self._kept) - 1)

    def _comment(self, text: str) -> str:
        text = text.strip()
        return self._keep(f"<!-- {text} -->") if self._comments and text else GONE

    def _element(self, node: LexborNode, depth: int, flowing: bool) -> str:
        tag = node.tag or ""
        if tag in _NEVER_SHOWN or depth > DEEPEST * 2:
            return GONE
        edge = _PARAGRAPH if tag in _PARAGRAPHS else _LINE if tag in _LINES else ""
        if _is_hidden(node):
            text = re.sub(r"\s+", " ", node.text(separator=" ")) if self._comments else ""
            return self._comment(text)
        if depth > DEEPEST:
            return edge + node.text() + edge
        text = self._content(node, tag, depth, flowing or tag in _FLOWING)
        if mark := _MARKS.get(tag):
            text = _marked(text, mark)
        if style := node.attributes.get("style"):
            for mark, rule in _CSS_MARKS.items():
                text = _marked(text, mark) if rule.search(style) else text
        if edge:
            return edge + text.strip(" \t\n") + edge
        return GONE + text + GONE if tag.startswith(OTHER) else text

    def _content(self, node: LexborNode, tag: str, depth: int, flowing: bool) -> str:
        match tag:
            case "br":
                return _BREAK
            case "hr":
                return "───"
            case "img":
                return GONE
            case "pre" | "code" | "kbd" | "samp" | "tt":
                return self._code(node, block=tag == "pre")
            case "ul" | "ol":
                return self._list(node, depth)
            case "tr":
                return self._row(node, depth)
            case "details":
                return self._details(node, depth)
            case "progress" | "meter" if (value := node.attributes.get("value")) is not None:
                return SIGNS.sub("", f"{value}/{node.attributes.get('max') or 1}")
        text = self.inside(node, depth, flowing=flowing)
        if not text.strip(_BLANK):
            return text
        match tag:
            case "h1" | "h2" | "h3":
                return f"{'#' * int(tag[1])} {' '.join(_settled(text).split())}"
            case "blockquote":
                lines = _settled(text).split("\n")
                return "\n".join(f"> {line.removeprefix('> ')}" for line in lines)
            case "q" if text.strip(_BLANK)[0] not in '"“„«「':
                return f"“{text}”"
            case "rt":
                return f"({text})"
            case "a":
                return _link(text, node.attributes.get("href") or "")
        return text

    def _code(self, node: LexborNode, *, block: bool) -> str:
        for part in node.css("br"):
            part.replace_with("\n")
        code = self.restored(node.text()).replace("`", "").strip("\n").rstrip()
        if not code:
            return GONE
        return self._keep(f"```\n{code}\n```" if block or "\n" in code else f"`{code}`")

    def _children(self, parent: LexborNode, depth: int) -> list[tuple[str, str]]:
        """The name and the text of each that has any."""
        children = []
        for node in parent.iter(include_text=True):
            if node.is_element_node:
                text = self._element(node, depth + 1, flowing=False)
            elif node.is_comment_node:
                text = self._comment(html.unescape(node.comment_content or ""))
            else:
                text = _unindented(node.text_content or "", flowing=False)
            if text := _settled(text):
                children.append((node.tag or "", text))
        return children

    def _list(self, node: LexborNode, depth: int) -> str:
        start = node.attributes.get("start") or ""
        number = int(start) if re.fullmatch(r"[0-9]{1,6}", start) else 1
        lines = []
        for tag, text in self._children(node, depth):
            lead = _INDENT * 2 if tag in ("ul", "ol") else ""
            if tag == "li":
                lead, number = f"{number}. " if node.tag == "ol" else "- ", number + 1
            lines.append(lead + re.sub(r"\n+", "\n" + _INDENT * len(lead), text))
        return "\n".join(lines)

    def _row(self, node: LexborNode, depth: int) -> str:
        cells = [text for _, text in self._children(node, depth)]
        is_layout = any("\n" in cell for cell in cells)
        return ("\n" if is_layout else " | ").join(cells)

    def _details(self, node: LexborNode, depth: int) -> str:
        """What a browser folds away becomes a spoiler, which also opens at a click."""
        title = ""
        if summary := next((each for each in node.iter() if each.tag == "summary"), None):
            title = self._element(summary, depth + 1, flowing=True)
            summary.decompose()
        text = self.inside(node, depth, flowing=False)
        return title + (text if "open" in node.attributes else _marked(text, _SPOILER))


def _unindented(text: str, flowing: bool) -> str:
    """Inside an element, white space is the layout of the source. Markdown's line breaks stay."""
    if flowing:
        text = re.sub(r"(?<!\n)\n[ \t]++(?!\n)", " ", text)
    return re.sub(r" ?\n ?", "\n", re.sub(r"[ \t]+", " ", text))


def _between(tag: str, before: str, after: str) -> str:
    """What parts two elements that touch, where a style sheet would have."""
    if tag.startswith(OTHER):
        return _LINE
    is_word = len(before) > 1 or len(after) > 1  # letters are often coloured one by one
    is_piece = tag in ("span", "button", "label") and after.lstrip(_BOLD + _ITALIC)[:1].isalnum()
    return f" {GONE}" if is_word and is_piece and before[-1:] not in '"“(' else ""


def _link(text: str, address: str) -> str:
    """In angle brackets, so that Discord does not unfurl it."""
    label = _settled(text)
    if not re.fullmatch(r"https?://[^\s<>]{1,500}", address) or re.search(r"[\[\]\n]", label):
        return text
    address = SIGNS.sub("", address)
    return text.replace(label, f"<{address}>" if "://" in label else f"[{label}](<{address}>)", 1)


def _marked(text: str, mark: str) -> str:
    """Markdown's marks must touch their words, and stand after a line's bullet."""
    core = text.strip(_BLANK)
    if not core:
        return text
    start = text.index(core)
    lines = _settled(core.replace(mark, "")).split("\n")
    leads = [found[0] if (found := _LEAD.match(line)) else "" for line in lines]
    if mark == _SPOILER and not any(leads):
        lines, leads = ["\n".join(lines)], [""]  # one click shows it all
    written = _STAR if mark == _ITALIC else re.compile(r"(?<!\\)" + re.escape(_WRITTEN[mark]))
    for index, (line, lead) in enumerate(zip(lines, leads, strict=True)):
        if words := written.sub("", line[len(lead) :]).strip():
            lines[index] = lead + mark + words + mark
    return text[:start] + "\n".join(lines) + text[start + len(core) :]


def _settled(text: str) -> str:
    return _GAP.sub(_white_space, text).strip(_BLANK)


def _white_space(found: re.Match[str]) -> str:
    gap = found[0]
    breaks = gap.count(_BREAK) + (_LINE in gap.partition(_BREAK)[0])
    typed = max(piece.count("\n") for piece in re.split(f"[{_GAPS}]", gap))
    lines = 2 if _PARAGRAPH in gap else min(2, max(breaks, typed, _LINE in gap))
    return "\n" * lines or (" " if gap.strip(_GAPS) else "")


def _with_marks(line: str) -> str:
    line = re.sub(r"(?<=\S) {2,}(?=\S)", " ", line)
    if _ITALIC in line and "*" in line:
        # Within an action that is in italics already, more stars would end it.
        pieces, stars = line.split(_ITALIC), 0
        for index, piece in enumerate(pieces):
            if index % 2 == 0:
                stars += len(_STAR.findall(piece))
            elif stars % 2 == 0:
                pieces[index] = _ITALIC + piece + _ITALIC
        line = "".join(pieces)
    for sign, written in _WRITTEN.items():
        line = line.replace(sign * 2, "").replace(sign, written)
    return line
