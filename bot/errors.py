"""Errors whose text is written for a person. Anything else that is raised is a fault."""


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


class DeliveryError(GreenroomError):
    """A message could not be shown where the story is played."""


class Outage(DeliveryError):
    """The surface did not answer, and may well do so later."""
