"""Errors whose text is written for a person. Anything else is a fault, logged without its text.

Anything else that is raised is a fault.
"""

import logging
import traceback

MAX_CAUSES = 5


class GreenroomError(Exception):
    """Names the cause and, where there is one, the remedy. The text is plain, not Markdown."""


class Refusal(GreenroomError):
    """The user asked for something that cannot be done, and can put it right."""


class NotFound(Refusal):
    pass


class NotAllowed(Refusal):
    pass


class LimitReached(Refusal):
    """The model was not asked, because of a ceiling or a crowd. `until` is when that may end."""

    def __init__(self, message: str, until: float) -> None:
        super().__init__(message)
        self.until = until


class Blocked(Refusal):
    """A content filter stopped a text. The message never repeats the words at fault."""


class BadFile(Refusal):
    """A user's file is damaged, too large or not what it was offered as."""


class Undownloadable(BadFile):
    """A user's file could not be fetched from Discord."""


class SetupError(GreenroomError):
    """Something about this installation needs its operator."""


class StorageError(SetupError):
    """The data could not be read or written, as on a full disk."""


class Unreachable(SetupError):
    """A service that the bot cannot start without does not answer. It may come back by itself."""


class ModelError(GreenroomError):
    """A model gave no answer. Players read the message; `remedy` is for the operator."""

    def __init__(self, message: str, remedy: str = "") -> None:
        super().__init__(message)
        self.remedy = remedy


class FilterDown(ModelError):
    def __init__(self, remedy: str) -> None:
        super().__init__(
            "The content filter is not answering, so that could not be checked. Try again soon.",
            remedy,
        )


class VoiceUnavailable(ModelError):
    """A character's voice cannot speak. No other is used in its place."""

    def __init__(self, name: str, cause: str, remedy: str = "") -> None:
        super().__init__(f"The voice {name} is unavailable: {cause}", remedy)


class LanguageUnspoken(ModelError):
    """Words are in a language that neither a character's voice nor a stand-in can speak."""

    def __init__(self, language: str, cause: str, remedy: str = "") -> None:
        super().__init__(f"The character’s voice does not speak {language}, and {cause}", remedy)


class DeliveryError(GreenroomError):
    """A message could not be shown where the story is played."""


class Outage(DeliveryError):
    """The surface did not answer, and may well do so later."""


# Logging for exceptions that nobody expected.


def log_fault(logger: logging.Logger, what: str, error: BaseException) -> None:
    """Log where `error` came from, but not its message, which may hold story text or a secret."""
    fields = {"event": "fault", "error": type(error).__name__}
    logger.error("%s: %s", what, trace_of(error), extra=fields)


def trace_of(error: BaseException) -> str:
    lines = [_describe(error), *_frames(error)]
    for cause in _causes(error)[:MAX_CAUSES]:
        lines += [f"caused by {_describe(cause)}", *_frames(cause)]
    return "\n".join(lines)


def _describe(error: BaseException) -> str:
    kind = type(error)
    name = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
    # Numbers say much about a failed request or system call, and can hold no text.
    numbers = [
        f"{field} {value}"
        for field in ("status", "status_code", "code", "errno", "sqlite_errorcode")
        if isinstance(value := getattr(error, field, None), int)
    ]
    return f"{name} ({', '.join(numbers)})" if numbers else name


def _frames(error: BaseException) -> list[str]:
    return [
        f'  File "{frame.f_code.co_filename}", line {line}, in {frame.f_code.co_name}'
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]


def _causes(error: BaseException) -> list[BaseException]:
    found = [error]
    for current in found:
        linked = list(current.exceptions) if isinstance(current, BaseExceptionGroup) else []
        context = None if current.__suppress_context__ else current.__context__
        for cause in [*linked, current.__cause__ or context]:
            if cause is not None and cause not in found:
                found.append(cause)
    return found[1:]
