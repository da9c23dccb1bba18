"""What the tools return. Only the fields named here ever leave the program."""

from collections.abc import Sequence
from typing import TypeVar

from pydantic import BaseModel, Field

from bot.domain.cards import Card, World
from bot.domain.safety.ratings import Rating, rating_of
from bot.errors import Refusal
from bot.mcp.library import LibraryItem, Source

T = TypeVar("T")

LORE_PAGE = 25


class Summary(BaseModel):
    id: str
    uri: str = Field(description="Where it can be read as a resource.")
    name: str
    tagline: str
    tags: list[str]
    rating: Rating
    source: Source = Field(description="server: published by a Discord server that shares it.")


class Matches(BaseModel):
    results: list[Summary] = Field(description="Best first.")
    total: int
    next_cursor: str | None = Field(description="Pass it as `cursor` for more. Null at the end.")
    by_meaning: bool = Field(description="False if some could only be matched by keywords.")


class Lore(BaseModel):
    keys: list[str]
    content: str


class Details(Summary):
    lore: list[Lore]
    lore_total: int
    next_cursor: str | None = Field(description="Pass it as `cursor` for more of the lore.")


class CharacterDetails(Details):
    nickname: str
    description: str
    personality: str
    speaking_style: str
    boundaries: str
    appearance: str
    scenario: str
    greetings: list[str]
    examples: str
    creator: str
    creator_notes: str


class WorldDetails(Details):
    setting: str
    rules: str


def page_of(items: Sequence[T], cursor: str | None, size: int) -> tuple[Sequence[T], str | None]:
    """And the cursor of the next page."""
    if cursor and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise Refusal("That cursor is not one of ours. Pass the last page's, or leave it out.")
    start = int(cursor or 0)
    end = start + size
    return items[start:end], str(end) if end < len(items) else None


def summary(item: LibraryItem) -> Summary:
    entry = item.entry
    return Summary(
        id=item.id,
        uri=f"greenroom://{entry.kind}s/{item.id}",
        name=entry.name,
        tagline=entry.tagline,
        tags=list(entry.tags),
        rating=rating_of(entry.tags),
        source=item.source,
    )


def details(item: LibraryItem, definition: Card | World, cursor: str | None = None) -> Details:
    entries = [each for each in definition.lore.entries if each.enabled] if definition.lore else []
    page, next_cursor = page_of(entries, cursor, LORE_PAGE)
    shape = CharacterDetails if isinstance(definition, Card) else WorldDetails
    texts = shape.model_fields.keys() - Details.model_fields.keys()
    return shape(
        **summary(item).model_dump(),
        **{name: getattr(definition, name) for name in texts},
        lore=[Lore(keys=list(each.keys), content=each.content) for each in page],
        lore_total=len(entries),
        next_cursor=next_cursor,
    )
