"""Every setting. The descriptions become `.env.example` and the settings reference."""

from pathlib import Path

from pydantic import ValidationError

from bot.errors import SetupError
from bot.settings.base import PREFIX
from bot.settings.budgets import BudgetSettings
from bot.settings.images import ImageSettings
from bot.settings.installation import InstallationSettings
from bot.settings.models import ModelSettings
from bot.settings.safety import SafetySettings
from bot.settings.speech import SpeechSettings

__all__ = ["PREFIX", "Settings", "load_settings", "variable_name"]


# Pydantic orders the fields from the last base to the first, and the references follow it.
class Settings(
    InstallationSettings,
    SafetySettings,
    BudgetSettings,
    ImageSettings,
    SpeechSettings,
    ModelSettings,
):
    def for_terminal(self) -> "Settings":
        """`greenroom play` keeps data of its own, on this machine."""
        own = {"data_dir": self.data_dir / "terminal", "database_url": None}
        unsharded = {"chroma_url": None, "shard_count": None, "shard_ids": ()}
        return self.model_copy(update=own | unsharded)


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
