import json
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.domain.chat_log import ChatLog, LoggedMessage
from bot.errors import BadFile
from bot.formats.stories.file import MAX_TURN_TEXT, write_story
from bot.formats.stories.markdown_and_html import write_markdown, write_page
from bot.formats.stories.read import as_story, read_story


def story_of(*texts, name="Pip"):
    messages = [
        LoggedMessage("Ann" if at % 2 else name, bool(at % 2), (text,))
        for at, text in enumerate(texts)
    ]
    return as_story(ChatLog(name, "Ann", tuple(messages)), ())


STORY = story_of("Squeak, {{user}}.", "Héllo", "Cheese?")
TEXT = write_story(STORY).decode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_back_however_it_was_saved(encoding):
    resaved = json.dumps(json.loads(TEXT), indent=4, sort_keys=True, ensure_ascii=False)
    assert read_story(resaved.replace("\n", "\r\n").encode(encoding), "a.txt") == STORY
    assert STORY.turns[1].text == "Squeak, Ann."


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"parent": 1,', '"parent": 3,', "parent: it should be the id of an earlier turn"),
        ('"parent": 1,', '"parent": 2,', "parent"),
        ('"id": 3,', '"id": 2,', "same id"),
        ('"id": 3,', "", "id: field required"),
        ('"head": 3', '"head": 9', "no turn has that id"),
        ('"kind": "post"', '"kind": "poem"', "kind"),
        ('"kind": "post"', '"kind": "opening"', "only the first"),
        ('"Héllo"', "Héllo", "column"),
        ('"Héllo"', f'"{"x" * (MAX_TURN_TEXT + 1)}"', "at most"),
        ('"Héllo"', '"", "character": "Zed"', "no setup has that character"),
        ('"Héllo"', '"", "reading": {"shifts": [{"character": "Pip", "trust": 90}]}', "trust"),
        ('"Héllo"', '"", "reading": {"added": {"weather": ["rain"]}}', "the fields are"),
    ],
    ids=lambda value: value[:20],
)
def test_damage_is_named_with_its_line(old, new, cause):
    line = TEXT[: TEXT.index(old)].count("\n") + 1
    with pytest.raises(BadFile, match=rf"line {line}\b.*{cause}"):
        read_story(TEXT.replace(old, new).encode(), "story.json")


@pytest.mark.parametrize(
    ("data", "name", "advice"),
    [
        (TEXT[:-40].encode(), "a.json", "cut off at line"),
        (TEXT.replace('"version": 1', '"version": 4').encode(), "a.json", "newer Greenroom"),
        (write_page(STORY), "a.html", "Export the story as JSON"),
        (b'{"name": "Pip", "description": "A mouse."}', "a.json", "/character install"),
    ],
    ids=["cut", "newer", "page", "card"],
)
def test_the_wrong_file_is_told_what_to_do(data, name, advice):
    with pytest.raises(BadFile, match=advice):
        read_story(data, name)


@settings(deadline=None, derandomize=True, max_examples=200)
@given(st.integers(0, len(TEXT)), st.integers(0, 12), st.text('{}[]",:019-n ', max_size=4))
def test_any_damage_is_read_or_refused(at, cut, added):
    try:
        story = read_story((TEXT[:at] + added + TEXT[at + cut :]).encode(), "story.json")
    except BadFile:
        return
    assert story.path()[0].setup


def test_the_documented_example_is_a_story():
    page = (Path(__file__).parents[2] / "docs/players/story-files.md").read_text("utf-8")
    example = page.split("```json")[1].split("```")[0]
    assert len(read_story(example.encode(), "example.json").path()) == 3


def test_others_in_a_group_chat_join_the_cast_if_installed():
    names = ("Pip", "Tolly", "System", "PIP")
    messages = tuple(LoggedMessage(name, False, ("Hi.",)) for name in names)
    story = as_story(ChatLog("Pip", "Ann", messages), {"tolly"})
    assert [each.name for each in story.setups[0].cast] == ["Pip", "Tolly"]
    assert [turn.character for turn in story.turns[1:]] == ["Pip", "Tolly", "", "Pip"]


HOSTILE = "<script>alert(1)</script> <img src=x onerror=y> [a](javascript:b) &lt;"


def test_story_text_stays_text_in_the_page():
    tags, words = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), words.append
    page = write_page(story_of(f"*She <b>nods*. 2 * 3 * 4 {HOSTILE}", name="</title><i>")).decode()
    parser.feed(page)
    assert not {"script", "img", "a", "b", "i"} & set(tags)
    assert "<em>She &lt;b&gt;nods</em>" in page and f". 2 * 3 * 4 {HOSTILE}" in words


def test_story_text_stays_text_in_markdown():
    text = write_markdown(story_of(f"*She nods.*\n# Title\n---\n{HOSTILE}")).decode()
    assert "**Pip**\n\n*She nods.*  \n\\# Title  \n\\---" in text
    assert "\\<script\\>" in text and "\\[a\\]" in text
