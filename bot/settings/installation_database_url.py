"""What a PostgreSQL address must look like. No message quotes it: it may hold a password."""

from urllib.parse import parse_qs, urlsplit

from pydantic import SecretStr

_FORM = "give it as postgresql://user:password@host/name"


def check_database_url(url: SecretStr) -> SecretStr:
    text = url.get_secret_value().strip()
    if not text.startswith(("postgresql://", "postgres://")):
        raise ValueError(_FORM)
    if not _parses(text):
        raise ValueError(
            f"{_FORM}, with a number for any port. "
            "In a password, write @ as %40, / as %2F, ? as %3F and # as %23"
        )
    return SecretStr(text)


def _parses(text: str) -> bool:
    try:
        parts = urlsplit(text)
        parse_qs(parts.query, strict_parsing=True)
        hosts = parts.netloc.rpartition("@")[2].split(",")
        ports = [urlsplit(f"//{host}").port for host in hosts]
    except ValueError:
        return False
    # A second @, or one past the host, means that part of a password would be taken for a host.
    return 0 not in ports and text.count("@") == ("@" in parts.netloc) and "#" not in text
