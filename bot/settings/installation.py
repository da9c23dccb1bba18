"""Where the bot listens, logs and keeps its data, and how it reaches Discord."""

from typing import Annotated, Literal
from urllib.parse import parse_qs, urlsplit

from platformdirs import user_cache_path, user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import NoDecode

from bot.domain.realms import Shards
from bot.settings.base import PREFIX, Area, Folder, Names, Url, split_commas

_FORM = "give it as postgresql://user:password@host/name"

_SHARED = ("database_url", "chroma_url")


def check_database_url(url: SecretStr) -> SecretStr:
    """What a PostgreSQL address must look like. No message quotes it: it may hold a password."""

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


class InstallationSettings(Area):
    mcp_allow_adult: bool = Field(
        default=False, description="Whether `greenroom mcp` shows cards that are tagged as adult."
    )
    mcp_token: SecretStr | None = Field(
        default=None,
        description="The bearer token that `greenroom mcp --http` requires: 16 characters or more.",
    )
    mcp_host: str = Field(default="127.0.0.1", description="The address that it listens on.")
    mcp_port: int = Field(default=8765, ge=0, le=65535, description="Its port. 0: any free one.")
    mcp_allowed_hosts: Names = Field(
        default=(),
        description="Other host names that clients reach it by, comma-separated.",
    )
    log_format: Literal["plain", "json"] = Field(
        default="plain", description="How `greenroom serve` logs: plain lines, or JSON lines."
    )
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)
    ] = Field(default="info", description="debug adds a line for each reply and model call.")
    monitor_port: int | None = Field(
        default=None,
        ge=0,
        le=65535,
        description="The port for /healthz and /metrics. 0: any free one. Unset: they are off.",
    )
    monitor_host: str = Field(
        default="127.0.0.1",
        description="The address that they listen on. They ask for no password.",
    )
    data_dir: Folder = Field(
        default_factory=lambda: user_data_path("greenroom"),
        description="All stored data. Unset: the platform's data folder.",
    )
    cache_dir: Folder = Field(
        default_factory=lambda: user_cache_path("greenroom"),
        description="Downloaded models. Unset: the platform's cache folder.",
    )
    database_url: Annotated[SecretStr, AfterValidator(check_database_url)] | None = Field(
        default=None,
        description="A PostgreSQL database, as postgresql://user:password@host/name. Unset: "
        "SQLite, in the data folder.",
    )
    chroma_url: Url | None = Field(
        default=None,
        description="A Chroma server for the index. Unset: the bot runs one, in the data folder.",
    )
    shard_count: int | None = Field(
        default=None,
        ge=1,
        le=4096,
        description="How many shards the bot has in all, which Discord requires from 2,500 "
        "servers. Unset: one plain connection.",
    )
    shard_ids: Annotated[tuple[int, ...], NoDecode, BeforeValidator(split_commas)] = Field(
        default=(),
        description="The shards that this process runs, counted from 0, comma-separated. "
        "Unset: all of them.",
    )
    characters_dir: Folder | None = Field(
        default=None, description="A folder of your own cards, offered in every server."
    )
    discord_requests_per_second: int = Field(
        default=50,
        ge=5,
        description="Discord's limit on all of the bot's requests, which no header announces. "
        "Raise it only if Discord has raised yours.",
    )
    discord_api_url: Url | None = Field(
        default=None, description="A REST proxy or a simulator. It ends in /api/v10."
    )
    discord_gateway_url: Url | None = Field(
        default=None, description="A gateway proxy or a simulator."
    )
    discord_cdn_url: Url | None = Field(default=None, description="A CDN proxy or a simulator.")

    @field_validator("shard_ids")
    @classmethod
    def _check_shards(cls, ids: tuple[int, ...], info: ValidationInfo) -> tuple[int, ...]:
        if not ids or not {"shard_count", *_SHARED} <= info.data.keys():
            return ids  # one of those is wrong itself, and is reported
        count = info.data["shard_count"]
        if count is None:
            raise ValueError(f"also set {PREFIX}SHARD_COUNT, to the same number in every process")
        if not all(0 <= shard < count for shard in ids):
            raise ValueError(f"with {PREFIX}SHARD_COUNT={count}, give ids from 0 to {count - 1}")
        lacking = [PREFIX + name.upper() for name in _SHARED if info.data[name] is None]
        if lacking and len(set(ids)) < count:
            raise ValueError(
                "processes that each run some of the shards share PostgreSQL and a Chroma server, "
                f"so set {' and '.join(lacking)}"
            )
        return ids

    @property
    def shards(self) -> Shards:
        count = self.shard_count or 1
        return Shards(frozenset(self.shard_ids or range(count)), count)
