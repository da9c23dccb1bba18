"""What the tools and the prompt take."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bot.domain.names import MAX_NAME
from bot.engine.catalogue.search_finder import MAX_QUERY
from bot.errors import Refusal

MAX_ID = 200


class Arguments(BaseModel):
    # A misspelt `query` would otherwise list everything, as if it all matched.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    @classmethod
    def given(cls, arguments: Mapping[str, Any] | None) -> Self:
        try:
            return cls.model_validate(arguments or {})
        except ValidationError as error:
            problems = "; ".join(
                f"{str(each['loc'][0])[:MAX_NAME]}: {each['msg']}" for each in error.errors()[:5]
            )
            raise Refusal(f"{problems}. This takes: {', '.join(cls.model_fields)}.") from None


class Search(Arguments):
    query: str = Field(
        default="",
        description="A name, keywords or a description in plain words. Blank lists everything.",
        json_schema_extra={"maxLength": MAX_QUERY},  # the search refuses more, in its own words
    )
    limit: int = Field(default=10, ge=1, le=50, description="Results on a page.")
    cursor: str | None = Field(default=None, description="The last page's `next_cursor`.")


class Get(Arguments):
    id: str = Field(max_length=MAX_ID, description="An id from a search, or a whole name.")
    cursor: str | None = Field(default=None, description="The last answer's `next_cursor`.")


class Scene(Arguments):
    character: str = Field(max_length=MAX_ID, description="A character's id or whole name.")
    player: str = Field(default="", max_length=MAX_NAME, description="Your name in the story.")
    world: str = Field(default="", max_length=MAX_ID, description="A world's id or whole name.")
