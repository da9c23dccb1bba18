"""Every setting. The descriptions become `.env.example` and the settings reference."""

from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_cache_path, user_data_path
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bot.errors import SetupError

PREFIX = "GREENROOM_"


def _split_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


def _check_url(value: str) -> str:
    if not value.startswith(("http://", "https://", "ws://", "wss://")):
        raise ValueError("give a whole address, such as http://localhost:11434/v1")
    return value.rstrip("/")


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
    data_dir: Folder = Field(
        default_factory=lambda: user_data_path("greenroom"),
        description="All stored data. Unset: the platform's data folder.",
    )
    cache_dir: Folder = Field(
        default_factory=lambda: user_cache_path("greenroom"),
        description="Downloaded models. Unset: the platform's cache folder.",
    )
    characters_dir: Folder | None = Field(
        default=None, description="A folder of your own cards, offered in every server."
    )
    discord_api_url: Url | None = Field(
        default=None, description="A REST proxy or a simulator. It ends in /api/v10."
    )
    discord_gateway_url: Url | None = Field(
        default=None, description="A gateway proxy or a simulator."
    )
    discord_cdn_url: Url | None = Field(default=None, description="A CDN proxy or a simulator.")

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
