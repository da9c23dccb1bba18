"""Removes reasoning and the special tokens of chat templates."""

import regex

_REASONING = regex.compile(
    r"<(?P<closing>/)?(?P<name>think|thinking|reasoning|thought)(?: [^<>\n]{0,80})?>"
    r"|\[(?P<closing>/)?(?P<name>(?-i:THINK))\]"
    r"|<\|channel\|>(?:(?P<name>analysis)|(?P<closing>final)<\|message\|>)",
    regex.IGNORECASE,
)
_TEMPLATE_TOKEN = regex.compile(
    r"(?:<\|im_start\|>|<start_of_turn>|<\|start_header_id\|>|<\|start\|>)"
    r"(?P<role>[a-z]*+)(?:<\|end_header_id\|>|\s|(?=[^a-z]))"
    r"|<[|｜](?P<role>(?i:user|assistant|system))[|｜]>"
    r"|(?P<end><[|｜](?:im_end|eo[tm]_id|end[\w▁]{0,30}|return)[|｜]>|<end_of_turn>|</s>|<eos>"
    r"|\[INST\]|<START>)"
    r"|<[|｜](?!im_start|start)[\w▁]{1,40}[|｜]>|<s>|<bos>|\[/INST\]|<</?SYS>>"
)
_LONGEST_TAG = 100


def without_reasoning(text: str, *, hold: bool) -> tuple[str, bool]:
    """The text outside reasoning, and whether it began with reasoning that had no opening tag.

    With `hold`, nothing counts as outside until a closing tag has come.
    """
    tags = list(_REASONING.finditer(text))
    unopened = bool(tags and tags[0]["closing"])
    if hold and not any(tag["closing"] for tag in tags):
        return "", False
    kept = []
    done = 0
    inside = ""  # the name of the open tag
    for tag in tags:
        name = (tag["name"] or "analysis").lower()
        if not inside and not (tag is tags[0] and (unopened or hold)):
            kept.append(text[done : tag.start()])
        if not tag["closing"]:
            inside = inside or name
        elif name[:5] == inside[:5]:  # models close <thinking> with </think>
            inside = ""
        done = tag.end()
    if not inside:
        kept.append(_before_partial(_REASONING, text[done:]))
    return "".join(kept), unopened


def without_template_tokens(text: str) -> tuple[str, bool]:
    """The text of the model's own turn, and whether a token ended that turn."""
    kept = ""
    done = 0
    for token in _TEMPLATE_TOKEN.finditer(text):
        kept += text[done : token.start()]
        done = token.end()
        role = token["role"]
        if role and role.lower() in ("user", "system"):
            return kept, True
        if (role is not None or token["end"]) and kept.strip():
            return kept, True
    return kept + _before_partial(_TEMPLATE_TOKEN, text[done:]), False


def _before_partial(pattern: regex.Pattern[str], text: str) -> str:
    """Cut off an ending that the next chunk could complete as `pattern`."""
    partial = pattern.search(text, max(len(text) - _LONGEST_TAG, 0), partial=True)
    return text[: partial.start()] if partial else text
