"""Logging for exceptions that nobody expected."""

import logging
import traceback

MAX_CAUSES = 5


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
