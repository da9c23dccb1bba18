"""Why the index is out of use, in words for the operator."""

from filelock import Timeout

from bot.errors import GreenroomError
from bot.providers.chroma import ChromaError
from bot.recall.index import Damaged

KEPT_ELSEWHERE = "Another Greenroom process is keeping this index."


def describe(error: Exception, *, on_server: bool) -> str:
    if isinstance(error, GreenroomError):
        return str(error)
    if isinstance(error, Timeout):
        return KEPT_ELSEWHERE
    if isinstance(error, Damaged):
        return "The index was damaged, and is being rebuilt."
    if on_server and isinstance(error, ChromaError | TimeoutError):
        return server_failed(error)
    if isinstance(error, ChromaError):
        return f"Chroma failed ({error}), and is being restarted."
    if isinstance(error, TimeoutError):
        return "Chroma did not answer in time, and is being restarted."
    if isinstance(error, OSError):
        return f"The index cannot be written ({error.strerror}). Check GREENROOM_DATA_DIR."
    return "Indexing met a fault, which is in the log."


def server_failed(error: ChromaError | TimeoutError) -> str:
    cause = str(error) or "no answer in time"
    return f"The Chroma server failed ({cause}). Check GREENROOM_CHROMA_URL, and that it runs."
