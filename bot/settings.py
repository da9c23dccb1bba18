"""Every setting. The descriptions become `.env.example` and the settings reference."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_cache_path, user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bot.database_url import check_database_url
from bot.domain.shards import Shards
from bot.errors import SetupError

PREFIX = "GREENROOM_"
_SHARED = ("database_url", "chroma_url")


def _split_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


def _check_url(value: str) -> str:
    if not value.startswith(("http://", "https://", "ws://", "wss://")):
        raise ValueError("give a whole address, such as http://localhost:11434/v1")
    return value.rstrip("/")


def _split_prices(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    items = [item.rpartition("=") for item in _split_commas(value)]
    if not all(name and prices.count("/") == 1 for name, _, prices in items):
        raise ValueError("give name=input/output, such as small-model=0.15/0.60")
    return {name.strip(): prices.split("/") for name, _, prices in items}


def _check_servers(names: tuple[str, ...]) -> tuple[str, ...]:
    if not all(name == "dm" or (name.isascii() and name.isdigit()) for name in names):
        raise ValueError("give servers' ids, such as 123456789012345678, or dm")
    return names


def _check_size(value: str) -> str:
    sides = [int(side) if side.isdecimal() else 0 for side in value.lower().split("x")]
    if len(sides) != 2 or any(side % 16 or not 256 <= side <= 4096 for side in sides):
        raise ValueError("give two multiples of 16 from 256 to 4096, such as 1536x1024")
    return f"{sides[0]}x{sides[1]}"


Money = Annotated[Decimal, Field(ge=0, le=10**9)]
MoneyCeiling = Money | Literal["none"] | None
TokenCeiling = Annotated[int, Field(ge=0, le=10**15)] | Literal["none"] | None
Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_commas)]
Url = Annotated[str, AfterValidator(_check_url)]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        validate_by_name=True,
    )

    discord_token: SecretStr | None = Field(
        default=None, validation_alias="DISCORD_TOKEN", description="The bot's token."
    )
    openai_base_url: Url | None = Field(
        default=None,
        validation_alias="OPENAI_BASE_URL",
        description="An OpenAI-compatible server. With no address and no key, the embedded "
        "model is used.",
    )
    openai_api_key: SecretStr | None = Field(
        default=None, validation_alias="OPENAI_API_KEY", description="That server's key."
    )
    model: str | None = Field(default=None, description="The chat model's name on that server.")
    fallback_model: str | None = Field(
        default=None, description="A model on the same server to try when the first one fails."
    )
    utility_model: str | None = Field(
        default=None, description="A cheaper model on the same server, for background work."
    )
    allowed_models: Names = Field(
        default=(), description="Models that a character may name as its own, comma-separated."
    )
    context_tokens: int | None = Field(
        default=None,
        ge=1024,
        description="The most that a request may hold, reply included. Unset: 8,192, or less "
        "where the server reports less.",
    )
    vision: Literal["auto", "on", "off"] = Field(
        default="auto",
        description="Whether players' pictures go to the model. auto: until it refuses one. "
        "on: every time. off: never, and none is stored. The embedded model is sent none.",
    )
    starts_in_reasoning: bool = Field(
        default=False,
        description="Set this if the model's chat template opens the think tag and the server "
        "streams the reasoning as text. Nothing is then shown until the tag closes.",
    )
    model_timeout: float = Field(
        default=120, gt=0, description="Seconds to wait for a model server to send anything."
    )
    chronicler_idle_seconds: float = Field(
        default=20,
        ge=0,
        description="Seconds that the latest reply is left for a retry before the story's state "
        "is updated from it.",
    )
    local_model: str = Field(
        default="HuggingFaceTB/SmolLM2-1.7B-Instruct",
        description="The embedded model: a GGUF file or a model hub name.",
    )
    embedding_model: str = Field(
        default="Xenova/all-MiniLM-L6-v2",
        description="The model behind recall: a model hub name or a folder, holding ONNX weights. "
        "With an embeddings server, the model's name there.",
    )
    embedding_base_url: Url | None = Field(
        default=None,
        description="An OpenAI-compatible embeddings server. Unset: turns are embedded locally.",
    )
    embedding_api_key: SecretStr | None = Field(default=None, description="That server's key.")
    voice: bool = Field(
        default=False,
        description="Whether characters speak and listen. scripts/start then installs the voice "
        "extra.",
    )
    speech_language: str = Field(
        default="en",
        description="The language that players speak where a story sets none, as a name or a "
        "code. auto: detect it each time.",
    )
    local_transcription_model: str = Field(
        default="openai/whisper-base",
        description="The embedded recogniser: a Whisper model's hub name, or a faster-whisper "
        "folder.",
    )
    transcription_base_url: Url | None = Field(
        default=None,
        description="An OpenAI-compatible server with /audio/transcriptions. Unset: the embedded "
        "recogniser is used.",
    )
    transcription_api_key: SecretStr | None = Field(default=None, description="That server's key.")
    transcription_model: str = Field(
        default="whisper-1", description="The transcription model's name there."
    )
    speech_base_url: Url | None = Field(
        default=None,
        description="An OpenAI-compatible server with /audio/speech, for voices besides Piper's.",
    )
    speech_api_key: SecretStr | None = Field(default=None, description="That server's key.")
    speech_model: str = Field(default="tts-1", description="The speech model's name there.")
    speech_voices: Annotated[
        tuple[Annotated[str, Field(max_length=80)], ...], NoDecode, BeforeValidator(_split_commas)
    ] = Field(
        default=("alloy", "echo", "fable", "onyx", "nova", "shimmer"),
        description="That server's voices to suggest, comma-separated.",
    )
    image_backend: Literal["openai", "sdcpp", "comfyui"] = Field(
        default="openai",
        description="What draws pictures: OpenAI or a server like it, stable-diffusion.cpp, or "
        "ComfyUI.",
    )
    image_base_url: Url | None = Field(
        default=None,
        description="Its address, which ends in /v1 except for ComfyUI. Unset: nothing is drawn.",
    )
    image_api_key: SecretStr | None = Field(default=None, description="That server's key.")
    image_model: str = Field(
        default="gpt-image-2.6-flare", description="The model's name, for the openai back end."
    )
    image_quality: Literal["low", "medium", "high", "auto"] = Field(
        default="medium", description="The quality to pay for, for the openai back end."
    )
    image_size: Annotated[str, AfterValidator(_check_size)] = Field(
        default="1024x1024", description="The width and height of pictures."
    )
    image_workflow: Folder | None = Field(
        default=None,
        description="A ComfyUI workflow, exported in API format. Unset: one for FLUX.2 klein 4B.",
    )
    image_references: int | None = Field(
        default=None,
        ge=0,
        le=16,
        description="The most reference pictures that the model takes. Unset: 16 for openai, and "
        "as many as the workflow loads for comfyui. With sdcpp, set it only for an editing model.",
    )
    image_timeout: float = Field(default=300, gt=0, description="Seconds to wait for a picture.")
    image_concurrency: int | None = Field(
        default=None, ge=1, description="Pictures drawn at once. Unset: 4 for openai, or else 1."
    )
    price_input: Money | None = Field(
        default=None,
        description="What a million prompt tokens cost. Unset: money is not counted.",
    )
    price_output: Money | None = Field(
        default=None, description="What a million written tokens cost."
    )
    model_prices: Annotated[
        dict[str, tuple[Money, Money]], NoDecode, BeforeValidator(_split_prices)
    ] = Field(
        default={},
        description="Models with prices of their own, as name=input/output, comma-separated.",
    )
    currency: str = Field(default="USD", max_length=8, description="What prices are given in.")
    operator_daily_tokens: TokenCeiling = Field(
        default=None,
        description="Tokens a day for the whole bot, or none. Unset: 20 million.",
    )
    operator_monthly_tokens: TokenCeiling = Field(
        default=None,
        description="Tokens a month for the whole bot, or none. Unset: 200 million.",
    )
    operator_daily_money: MoneyCeiling = Field(
        default=None, description="Money a day for the whole bot."
    )
    operator_monthly_money: MoneyCeiling = Field(
        default=None, description="Money a month for the whole bot."
    )
    server_daily_tokens: TokenCeiling = Field(
        default=None,
        description="Tokens a day for each server, or none. Unset: 10 million.",
    )
    server_monthly_tokens: TokenCeiling = Field(
        default=None,
        description="Tokens a month for each server, or none. Unset: 100 million.",
    )
    server_daily_money: MoneyCeiling = Field(
        default=None, description="Money a day for each server."
    )
    server_monthly_money: MoneyCeiling = Field(
        default=None, description="Money a month for each server."
    )
    user_daily_tokens: TokenCeiling = Field(
        default=None,
        description="Tokens a day for each user in a server, or none. Unset: 3 million.",
    )
    user_monthly_tokens: TokenCeiling = Field(
        default=None,
        description="Tokens a month for each user in a server, or none. Unset: 40 million.",
    )
    user_daily_money: MoneyCeiling = Field(
        default=None, description="Money a day for each user in a server."
    )
    user_monthly_money: MoneyCeiling = Field(
        default=None, description="Money a month for each user in a server."
    )
    rate_burst: int = Field(
        default=30, ge=1, description="Requests to the model that a user can make at once."
    )
    rate_per_minute: float = Field(
        default=20, gt=0, le=1e9, description="Requests a minute for each user, after that burst."
    )
    concurrent_calls: int | None = Field(
        default=None,
        ge=1,
        description="Chat requests in flight at once. Unset: 200, or 1 with the embedded model.",
    )
    allowed_servers: Annotated[Names, AfterValidator(_check_servers)] = Field(
        default=(),
        description="The only servers to play in, as comma-separated ids. Add dm to allow DMs too.",
    )
    route_simple_turns: bool = Field(
        default=False, description="Whether the utility model answers short, simple posts."
    )
    daily_credits: int = Field(
        default=0,
        ge=0,
        le=1_000_000,
        description="The balance of credits that users are topped up to daily, unless their "
        "server sets another.",
    )
    voice_message_price: int = Field(
        default=0,
        ge=0,
        le=1_000_000,
        description="The credits that it costs to have one reply read aloud.",
    )
    picture_price: int = Field(
        default=0, ge=0, le=1_000_000, description="The credits that one drawn picture costs."
    )
    call_price: int = Field(
        default=0,
        ge=0,
        le=1_000_000,
        description="The credits that each minute of a live call costs the player who began it.",
    )
    max_calls: int = Field(
        default=2, ge=0, description="Live calls at once. Allow one for each spare core."
    )
    call_idle_seconds: float = Field(
        default=300, gt=0, description="Seconds without a word after which a call is hung up."
    )
    allow_adult: bool = Field(
        default=False, description="Whether the adult rating can be reached anywhere."
    )
    dm_rating: Literal["general", "mature", "adult"] = Field(
        default="general", description="The highest rating in DMs and in the terminal."
    )
    moderation_base_url: Url | None = Field(
        default=None,
        description="An OpenAI-compatible server whose /moderations checks posts and replies.",
    )
    moderation_api_key: SecretStr | None = Field(default=None, description="That server's key.")
    moderation_model: str = Field(
        default="omni-moderation-latest", description="The moderation model's name there."
    )
    guard_model: str | None = Field(
        default=None, description="A model on the chat server that checks posts and replies."
    )
    filter_outage: Literal["refuse", "allow"] = Field(
        default="refuse",
        description="While the moderation endpoint or the guard model is down: refuse what it "
        "should check, or allow what passes the other filters.",
    )
    crisis_resources: str = Field(
        default="In the US or Canada, call or text 988. In the UK or Ireland, call 116 123. "
        "Elsewhere, see findahelpline.com. If you are in danger now, call your emergency number.",
        max_length=800,
        description="Where to find help, shown to a player who may be at risk of self-harm.",
    )
    report_channel: int | None = Field(
        default=None,
        gt=0,
        lt=2**63,
        description="The id of a channel, in a server of your own, that receives reports from DMs.",
    )
    operator_contact: str | None = Field(
        default=None,
        max_length=300,
        description="How users can reach you. /privacy policy shows it, as does Report in a DM.",
    )
    retention_days: int | None = Field(
        default=None,
        ge=1,
        le=36_500,
        description="Days after which a story that nobody has played is deleted. Unset: never.",
    )
    removal_grace_days: int = Field(
        default=30,
        ge=0,
        le=36_500,
        description="Days for which a server's data is kept once the bot is removed from it.",
    )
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
        description="A PostgreSQL database, as postgresql://user:password@host/name. Unset: SQLite, "
        "in the data folder.",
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
    shard_ids: Annotated[tuple[int, ...], NoDecode, BeforeValidator(_split_commas)] = Field(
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
        lacking = [variable_name(name) for name in _SHARED if info.data[name] is None]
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

    def for_terminal(self) -> "Settings":
        """`greenroom play` keeps data of its own, on this machine."""
        own = {"data_dir": self.data_dir / "terminal", "database_url": None}
        unsharded = {"chroma_url": None, "shard_count": None, "shard_ids": ()}
        return self.model_copy(update=own | unsharded)

    @property
    def uses_embedded_model(self) -> bool:
        return self.openai_base_url is None and self.openai_api_key is None


def variable_name(field: str) -> str:
    info = Settings.model_fields.get(field)
    if info is None:
        return field.upper()
    return str(info.validation_alias or PREFIX + field.upper())


def load_settings(env_file: Path = Path(".env")) -> Settings:
    try:
        return Settings(_env_file=env_file)
    except ValidationError as error:
        # Pydantic's own text quotes the value, which may be a secret.
        problems = "; ".join(
            f"{variable_name(str(item['loc'][0]))}: {item['msg'].removeprefix('Value error, ')}"
            for item in error.errors()
        )
        raise SetupError(f"Mend this in {env_file} or the environment. {problems}") from None
    except UnicodeDecodeError:
        raise SetupError(f"{env_file} is not UTF-8 text. Save it again as UTF-8.") from None
