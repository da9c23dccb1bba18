"""The chats that Agnai and text-generation-webui save, each as one JSON object.

A name that the file does not give is left blank.
"""

import html
from collections.abc import Iterator
from typing import Any

from bot.domain.chat_log import ChatLog, LoggedMessage
from bot.errors import BadFile
from bot.formats import files
from bot.formats.chats import ATTACHMENTS_LEFT_OUT, read_date
from bot.formats.documents import Fields, as_flag, as_list, as_text, as_texts, one_line
from bot.formats.files import ChatFile

_MAIN_CHARACTER = "imported"  # the id that Agnai's export gives it
_BEFORE_GREETING = "<|BEGIN-VISIBLE-CHAT|>"  # stands for the post that a greeting answers


def read_chat_document(document: dict[str, Any]) -> ChatFile | None:
    """None if it is neither's."""
    match document:
        case {"messages": [{"msg": _}, *_]} | {"messages": list(), "sampleChat": _}:
            return _read_agnai(document["messages"])
        case {"internal": list(rows)} | {"data": list(rows), "data_visible": _}:
            return _read_textgen(rows, Fields(document.get("metadata")))
        case {"data": [[str(), str()], *_] as rows}:
            return _read_textgen(rows, Fields(None))
        case {"visible": list(rows)} | {"data_visible": list(rows)}:
            shown = [[html.unescape(text) for text in _pair(*each)] for each in enumerate(rows, 1)]
            return _read_textgen(shown, Fields(None))
    return None


def _read_agnai(records: list[Any]) -> ChatFile:
    files.check_count(len(records), files.MAX_MESSAGES, "messages")
    messages, character, attachments = [], "", False
    for number, record in enumerate(records, 1):
        if not (isinstance(record, dict) and "msg" in record):
            raise BadFile(
                f'This chat is damaged at message {number}: it has no "msg". Mend or delete it.'
            )
        own = Fields(record)
        name, from_user = one_line(own.text("handle", "name")), bool(own.take("userId"))
        if not from_user and own.take("characterId") == _MAIN_CHARACTER:
            character = character or name
        attachments |= bool(own.take("extras"))
        messages.append(
            LoggedMessage(
                name=_own_name(name) if from_user else name,
                from_user=from_user,
                takes=(own.text("msg"), *as_texts(own.take("retries"))),
                hidden=bool(as_flag(own.take("ooc"))),  # Agnai keeps these from the model
                sent_at=read_date(own.take("createdAt")),
            )
        )
    character = character or next((each.name for each in messages if not each.from_user), "")
    user = next((each.name for each in messages if each.from_user), "")
    return _chat("agnai-chat", ChatLog(character, user, tuple(messages)), attachments)


def _own_name(handle: str) -> str:
    return "" if handle == "You" else handle  # what Agnai calls a player who has chosen no name


def _read_textgen(rows: list[Any], metadata: Fields) -> ChatFile:
    files.check_count(2 * len(rows), files.MAX_MESSAGES, "messages")
    attachments = any(Fields(each).take("attachments") for each in metadata.rest.values())
    log = ChatLog("", "", tuple(_textgen_messages(rows, metadata)))
    return _chat("textgen-chat", log, attachments)


def _textgen_messages(rows: list[Any], metadata: Fields) -> Iterator[LoggedMessage]:
    for at, row in enumerate(rows):
        for role, written in zip(("user", "assistant"), _pair(at + 1, row), strict=True):
            if not (text := _without_reasoning(written)) or text == _BEFORE_GREETING:
                continue
            details = metadata.child(f"{role}_{at}")
            versions = (Fields(each).text("content") for each in as_list(details.take("versions")))
            takes = tuple(dict.fromkeys([*map(_without_reasoning, versions), text]))
            sent_at = read_date(details.take("timestamp"))
            yield LoggedMessage("", role == "user", takes, takes.index(text), sent_at=sent_at)


def _pair(number: int, row: Any) -> list[str]:
    if not (isinstance(row, list) and len(row) >= 2):
        raise BadFile(
            f"This chat is damaged at exchange {number}: that is not a post and its reply. "
            "Mend or delete it."
        )
    return [as_text(text) for text in row[:2]]


def _without_reasoning(text: str) -> str:
    text = text.strip()
    return text.partition("</think>")[2].strip() if text.startswith("<think>") else text


def _chat(format: str, log: ChatLog, attachments: bool) -> ChatFile:
    return ChatFile(format=format, warnings=(ATTACHMENTS_LEFT_OUT,) * attachments, log=log)
