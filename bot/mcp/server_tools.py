"""The four tools."""

from mcp import types
from pydantic import BaseModel

from bot.domain.catalogue import EntryKind
from bot.mcp.library import Library
from bot.mcp.results import CharacterDetails, Matches, WorldDetails, details, page_of, summary
from bot.mcp.server_arguments import Arguments, Get, Search

_READ_ONLY = types.ToolAnnotations(
    read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)


def _tool(name: str, takes: type[Arguments], gives: type[BaseModel], about: str) -> types.Tool:
    return types.Tool(
        name=name,
        title=name.replace("_", " ").capitalize(),
        description=about,
        input_schema=takes.model_json_schema(),
        output_schema=gives.model_json_schema(),
        annotations=_READ_ONLY,
    )


TOOLS = [
    _tool(
        "search_characters",
        Search,
        Matches,
        "Find roleplay characters by meaning and by keyword, such as “a gruff innkeeper” or "
        "“horror”. Read one with get_character.",
    ),
    _tool(
        "get_character",
        Get,
        CharacterDetails,
        "Read a character: description, personality, scenario, first scenes and lore. In its "
        "text, {{char}} stands for the character and {{user}} for the player.",
    ),
    _tool(
        "search_worlds",
        Search,
        Matches,
        "Find worlds, the settings that any character can be played in, by meaning and by "
        "keyword. Read one with get_world.",
    ),
    _tool("get_world", Get, WorldDetails, "Read a world: its setting, rules and lore."),
]


async def call(library: Library, name: str, arguments: dict[str, object] | None) -> BaseModel:
    kind: EntryKind = "character" if "character" in name else "world"
    if name.startswith("get_"):
        get = Get.given(arguments)
        item = await library.get(kind, get.id)
        return details(item, await library.definition(item.entry), get.cursor)
    search = Search.given(arguments)
    items, by_meaning = await library.search(kind, search.query)
    page, next_cursor = page_of(items, search.cursor, search.limit)
    return Matches(
        results=[summary(item) for item in page],
        total=len(items),
        next_cursor=next_cursor,
        by_meaning=by_meaning,
    )
