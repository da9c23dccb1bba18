"""The token, and the chat and embedding models."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, SecretStr
from pydantic_settings import NoDecode

from bot.domain.chat import Reasoning
from bot.domain.providers import HOSTED, provider_named
from bot.settings.base import Area, ContextSize, Names, Url
from bot.settings.connections import Connection
from bot.settings.keys import OPENAI_URL

LOCAL_MODEL = "ibm-granite/granite-3.3-2b-instruct"
ENGLISH_EMBEDDER = "Xenova/all-MiniLM-L6-v2"

_OWN = "keys for "  # no variable can name a connection so


def _bare_token(token: SecretStr) -> SecretStr:
    return SecretStr(token.get_secret_value().strip().removeprefix("Bot "))


class ModelSettings(Area):
    discord_token: Annotated[SecretStr, AfterValidator(_bare_token)] | None = Field(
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
    model: str | None = Field(
        default=None, description="The chat model's name on that server, or a connection's name."
    )
    fallback_model: str | None = Field(
        default=None,
        description="A model on the same server, or a connection, to try when the first one fails.",
    )
    utility_model: str | None = Field(
        default=None, description="A cheaper model or connection, for background work."
    )
    allowed_models: Names = Field(
        default=(),
        description="Models or connections that a character or a preset may name, comma-separated.",
    )
    connections: Annotated[dict[str, Connection], NoDecode] = Field(default={})
    preset: str | None = Field(
        default=None,
        description="The preset for servers that choose none: Storyteller, Banter, Local, or the "
        "path of a preset file.",
    )
    reasoning: Reasoning = Field(
        default="auto",
        description="How much a model thinks before a reply: off, low, medium or high. auto: as "
        "it does by itself. A preset or a story can choose otherwise.",
    )
    context_tokens: ContextSize | None = Field(
        default=None,
        description="The most that a request may hold, reply included. Unset: what the model has, "
        "up to 32,768, or 8,192 if that cannot be found.",
    )
    key_providers: Names = Field(
        default=HOSTED,
        description="Where servers and members may use keys of their own: providers or "
        "connections, comma-separated, or none.",
    )
    key_secret: SecretStr | None = Field(
        default=None,
        min_length=32,
        description="What their keys are encrypted with: 32 or more random characters. Unset: one "
        "is made, in the data folder.",
    )
    vision: Literal["auto", "on", "off"] = Field(
        default="auto",
        description="Whether players' pictures go to the model. auto: until it refuses one. "
        "on: every time. off: never, and none is stored. The embedded model is sent none.",
    )
    starts_in_reasoning: bool = Field(
        default=False,
        description="Says that the model's chat template opens the think tag, so that nothing is "
        "shown until it closes. Unset: that is learnt.",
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
        default=LOCAL_MODEL,
        description="The embedded model: a GGUF file or a model hub name.",
    )
    embedding_model: str = Field(
        default=ENGLISH_EMBEDDER,
        description="The model behind recall: a model hub name or a folder, holding ONNX weights. "
        "With an embeddings server, the model's name there. The default is for English, and a "
        "multilingual one is fetched beside it when a story needs that.",
    )
    embedding_base_url: Url | None = Field(
        default=None,
        description="An OpenAI-compatible embeddings server. Unset: turns are embedded locally.",
    )
    embedding_api_key: SecretStr | None = Field(default=None, description="That server's key.")

    @property
    def uses_embedded_model(self) -> bool:
        return self.connection_for(self.model) is None

    def connection_for(self, name: str | None) -> Connection | None:
        """The connection so named, or that model on the chat model's server. None: embedded."""
        if named := self.connections.get((name or "").lower()):
            return named
        usual = self.connections.get((self.model or "").lower())
        if usual is None and (self.openai_base_url or self.openai_api_key):
            url = self.openai_base_url or OPENAI_URL
            usual = Connection(base_url=url, api_key=self.openai_api_key)
        return usual and usual.model_copy(update={"model": name or ""})

    @property
    def key_connections(self) -> dict[str, Connection]:
        """Where users' keys may go. A connection lends its address, never its key or headers."""
        found = {}
        for name in (name.lower() for name in self.key_providers):
            if named := self.connections.get(name):
                found[name] = Connection(
                    name=f"{_OWN}{name}", provider=named.provider, base_url=named.base_url
                )
            elif (provider := provider_named(name)) and provider.hosted:
                found[provider.id] = Connection(name=f"{_OWN}{provider.id}", provider=provider.id)
        return found
