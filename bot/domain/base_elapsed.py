HOUR = 3600
DAY = 24 * HOUR

_UNITS = (("year", 365 * DAY), ("month", 30 * DAY), ("week", 7 * DAY), ("day", DAY), ("hour", HOUR))


def span(seconds: float) -> str:
    """Such as "3 days". Empty under an hour."""
    for unit, size in _UNITS:
        if (count := int(seconds // size)) >= 1:
            return f"{count} {unit}{'s' if count > 1 else ''}"
    return ""
