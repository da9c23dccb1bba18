"""Reasoning that a model writes into its answer, in the forms of the various chat templates."""

import re

import regex

_THOUGHT = r"(?:think|thinking|thought|reasoning)"
TAG = regex.compile(
    rf"""
    # Most models. Seed, MiniMax and Hunyuan put a word before or after the name.
      <(?P<closing>/)?(?:[a-z]{{2,12}}[:|])?(?P<name>{_THOUGHT}|scratchpad)
      (?:_(?:fast|faster|process|content)|:\w{{1,20}})?(?:\ [^<>\n]{{0,80}})?>
    | \[(?P<closing>/)?(?-i:THINK)\]                                          # Mistral
    | ◁(?P<closing>/)?think▷                                                  # Kimi
    | <\|(?:open|(?P<closing>close))\|>think<\|sep\|>                         # Kimi K3
    | <\|channel> | (?P<closing><channel\|>)                                  # Gemma 4
    | <\|channel\|>(?:analysis|commentary)                                    # gpt-oss
    | (?P<closing><\|channel\|>final(?:\ ?<\|constrain\|>\w{{0,20}})?<\|message\|>)
    | <\|?(?:plamo:)?(?:start|begin|(?P<closing>end))_(?:of_)?{_THOUGHT}(?::plamo)?\|?>  # Cohere
    | <\|think[:_](?:start|(?P<closing>end))\|> | (?P<closing><\|/think\|>)
    | <\|inner_(?:prefix|(?P<closing>suffix))\|>                              # Apertus
    | (?P<closing>(?-i:\[BEGIN\ FINAL\ RESPONSE\]))                           # Apriel
    | (?P<closing><\|end\|><\|begin\|>assistant<\|content\|>)                 # Solar
    # The answer's beginning ends these. Alone in a turn, <|think|> is only Gemma's switch.
    | (?P<frame><\|(?:content_thinking|think)\|>(?!\n?<turn\|>)|<\|start\|>assistant\ to=self)
    """,
    regex.IGNORECASE | regex.VERBOSE,
)
LONGEST_TAG = 100

# Plain words, which count only where an answer begins: Granite's, Apriel's, and what is left of
# others' when a server drops their tokens.
_PREAMBLE = regex.compile(
    r"\s*+(?:Here(?:'s| is) my thought process:|Here are my reasoning steps:|to=self"
    r"|analysis(?=\p{Lu})|#{2,3} (?:Thinking|Reasoning):?\n|(?P<label>thought\n)"
    rf"|(?P<fence>```{_THOUGHT}\n))"
)
_FENCE_END = re.compile("```")
_ANSWER = re.compile(
    r"Here(?:'s| is) my response:|\[BEGIN FINAL RESPONSE\]|assistantfinal"
    r"|(?<!#)#{2,3} (?:Final )?(?:Response|Answer):?\n"
    r"|to=user<\|message\|>|<\|content(?:_text)?\|>|<\|/think\|>"
)


def without_reasoning(text: str) -> str:
    """The first opening tag may be missing, since some chat templates write it themselves."""
    if preamble := _PREAMBLE.match(text, partial=True):
        if preamble.partial:
            return ""
        ends = _FENCE_END if preamble["fence"] else _ANSWER
        answer = preamble if preamble["label"] else ends.search(text, preamble.end())
        text = text[answer.end() :] if answer else ""
    if not any(sign in text for sign in "<[◁"):
        return text
    kept = []
    done = 0
    while tag := TAG.search(text, done):
        if done or not tag["closing"]:
            kept.append(text[done : tag.start()])
        end = tag.end() if tag["closing"] else _end_of_thought(text, tag)
        if end is None:
            return "".join(kept)
        done = end
    return "".join(kept) + before_partial(TAG, text[done:])


def _end_of_thought(text: str, opening: regex.Match[str]) -> int | None:
    if opening["frame"]:
        answer = _ANSWER.search(text, opening.end())
        return answer.end() if answer else None
    for tag in TAG.finditer(text, opening.end()):
        if tag["closing"] and _kind(tag) == _kind(opening):
            return tag.end()
    return None


def _kind(tag: regex.Match[str]) -> str:
    return (tag["name"] or "think")[:5].lower()  # models close <thinking> with </think>


def before_partial(pattern: regex.Pattern[str], text: str) -> str:
    """Cut off an ending that the next chunk could complete as `pattern`."""
    partial = pattern.search(text, max(len(text) - LONGEST_TAG, 0), partial=True)
    return text[: partial.start()] if partial else text
