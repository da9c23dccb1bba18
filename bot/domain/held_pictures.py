"""Pictures that a card holds and that its first scenes show."""

import hashlib
import re

SHOWN = "shown:"  # their role in a gallery, and then what the scene calls them, in lower case

DATA_URI = re.compile(r"data:[\w/+.-]{1,40};base64,[\w+/=-]+")


def short_name(data_uri: str) -> str:
    return f"held-{hashlib.sha256(data_uri.encode()).hexdigest()[:12]}"


def with_short_names(text: str) -> str:
    """Written out, one picture would fill a prompt."""
    return DATA_URI.sub(lambda found: short_name(found[0]), text) if ";base64," in text else text
