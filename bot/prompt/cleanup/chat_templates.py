"""The tokens by which chat templates mark turns, where a server lets them through."""

import regex

from bot.domain.reasoning import before_partial

_TOKEN = regex.compile(
    r"""
    # A turn begins, and its role follows.
      (?: <\|(?:im_start|im_user|im_assistant|start_header_id|header_start|start_of_role|start
                |begin)\|>
        | <start_of_turn> | <\|turn> | <seed:bos> | \]~b\] )
      (?P<role>[a-z]*+) (?:<\|(?:end_header_id|end_of_role)\|> | \s | (?=[^a-z]))
    | <\|open\|>message\ role="(?P<role>[a-z]++)"<\|sep\|>
    | (?i: <[|｜](?:message_)?(?P<role>user|assistant|system|model|chatbot)(?:_token|_start)?[|｜]>
         | \[\|(?P<role>user|assistant|system)\|\] )
    | (?<=[.!?"”*]\ )(?P<role>USER|ASSISTANT):   # Vicuna's, which need no new line
    | (?<=[.!?"”*])(?P<role>assistant)\n         # Llama 3's, once a server has dropped the tokens
    # A turn ends.
    | (?P<end>
          (?i:<[|｜](?!end_of_box)(?:im_end|eo[stm](?:_id)?|end[\w▁]{0,30}|return|assistant_end
                                    |observation)[|｜]>)
        | <\|close\|>\w{1,20}<\|sep\|> | <end_of_turn> | <turn\|> | </s> | <(?:seed:)?eos>
        | \[e~\[ | \[\|endofturn\|\] | <(?:\w{1,12}:)?tool_call> | <START>
        | \[(?:INST|SYSTEM_PROMPT|TOOL_CALLS|END\ FINAL\ RESPONSE)\] )
    # The rest mean nothing to a reader.
    | <\|open\|>\w{1,20}<\|sep\|> | (?:\A|(?<=\A\ |assistant\ ))to=user<\|message\|>
    | <[|｜](?!(?:im_(?:start|user|assistant)|start|start_header_id|header_start|start_of_role
                 |begin|open|close)\|)[\w▁:]{1,40}[|｜]>
    | <s> | <bos> | <pad> | <sop> | <unused\d{1,4}> | \[gMASK\] | \[/INST\] | <</?SYS>>
    """,
    regex.VERBOSE,
)
_SIGNS = ("<", "[", "]", "USER:", "ASSISTANT:", "assistant")
_RUNS_ON = regex.compile(r" [\w*\"]| ?\Z")
_BEGUN = regex.compile(r"(?r)(?:[.!?\"”*](?: [AU][A-Z]{0,8}|a[a-z]{0,8})|\A ?to=[a-z]{0,4})\Z")

# Alpaca's and its kin's. They count only at the start of a line, and outside code.
HEADING = regex.compile(
    r"[^\S\n]*+(?:#{2,4} ?(?:(?P<own>Response)|Instruction|Input|New Roleplay)"
    r"(?: ?\([^()\n]{0,120}\))?(?::[^\S\n]*+|[^\S\n]*+(?=\n))"
    r"|GPT4 Correct (?:(?P<own>Assistant)|User): ?|(?:(?P<own>assistant|model)|user)\n)"
)


def without_template_tokens(text: str) -> tuple[str, bool]:
    """The text of the model's own turn, and whether a token ended that turn."""
    if not (any(sign in text for sign in _SIGNS) or _BEGUN.match(text[-12:])):
        return text, False
    kept = ""
    done = 0
    struck = False
    for token in _TOKEN.finditer(text):
        kept += text[done : token.start()]
        done = token.end()
        role = token["role"]
        ends_turn = role is not None or token["end"]
        if (token[0] == "<s>" and kept.strip()) or (token[0] == "</s>" and struck):
            kept, struck = kept + token[0], token[0] == "<s>"  # after words, it is HTML's
        elif token[0] == "</s>" and text.startswith("<s>") and _RUNS_ON.match(text, done):
            pass  # and so was the first, if words follow
        elif (role or "").lower() in ("user", "system") or (ends_turn and kept.strip()):
            return kept, True
    return kept + before_partial(_TOKEN, text[done:]), False
