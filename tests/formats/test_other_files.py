"""Other programs' chats are read, and other files are named for what they are."""

import pytest

from bot.errors import BadFile
from bot.formats.bulk import is_bundle
from bot.formats.read import read_card, read_chat
from bot.formats.stories.read import read_story, with_names
from tests.formats import builders as build
from tests.formats.builders import as_json

ROWS = [["<|BEGIN-VISIBLE-CHAT|>", "It's late."], ["Hi", "<think>Hm.</think> Well?"], ["", "Go."]]
SHOWN = [["", "It&#x27;s late."], ["Hi", "Well?"], ["", "Go."]]
DOCX = build.zipped({"[Content_Types].xml": b"<a/>", "word/document.xml": b"<a/>"})


def said(log):
    return [(each.name, each.from_user, each.text) for each in log.messages]


@pytest.mark.parametrize(
    "document",
    [
        {"internal": ROWS, "visible": SHOWN},
        {"data": ROWS, "data_visible": SHOWN},
        {"data": ROWS},
        {"data_visible": SHOWN},
    ],
)
def test_every_form_of_textgens_chat(document):
    log = read_chat(as_json(document), "a.json").log
    texts = [("", False, "It's late."), ("", True, "Hi"), ("", False, "Well?"), ("", False, "Go.")]
    assert said(log) == texts
    assert with_names(log, "Orla", "Ann").character_name == "Orla"
    with pytest.raises(BadFile, match="character option"):
        with_names(log, "", "Ann")


def test_textgens_versions_are_takes():
    versions = [{"content": "Well?"}, {"content": "So?"}]
    metadata = {"assistant_1": {"versions": versions, "timestamp": "Jan 02, 1970 13:00"}}
    file = read_chat(as_json({"internal": ROWS, "visible": SHOWN, "metadata": metadata}), "a.json")
    reply = file.log.messages[2]
    assert (reply.takes, reply.chosen, reply.sent_at) == (("Well?", "So?"), 0, 37 * 3600)


def test_agnais_chat_names_its_speakers():
    messages = [
        {"characterId": "x", "handle": "Gull", "msg": "Caw."},
        {"characterId": "imported", "handle": "Orla", "msg": "Hush.", "extras": ["a.png"]},
        {"userId": "1", "characterId": "y", "handle": "Wren", "msg": "Hello."},
        {"userId": "1", "handle": "You", "msg": "Back soon.", "ooc": True},
    ]
    file = read_chat(as_json({"name": "Exported", "messages": messages}), "a.json")
    assert (file.log.character_name, file.log.user_name) == ("Orla", "Wren")
    assert [each.from_user for each in file.log.messages] == [False, False, True, True]
    assert file.log.messages[3].hidden and "left out" in file.warnings[0]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ({"prompts": [], "prompt_order": []}, "/preset install"),
        ({"temp": 1, "rep_pen": 1}, "/preset install"),
        ({"name": "Terse", "content": "Be terse."}, "/preset install"),
        ({"name": "A", "context": {}, "instruct": {}}, "SillyTavern templates"),
        ({"name": "A", "input_sequence": ""}, "instruct template"),
        ({"name": "A", "story_string": ""}, "context template"),
        ([{"scriptName": "A", "findRegex": "a"}], "regex script"),
        ({"name": "A", "qrList": []}, "quick replies"),
        ({"name": "A", "main_text_color": ""}, "theme"),
        ({"personas": {}, "persona_descriptions": {}}, "/persona create"),
        ({"name": "A", "members": [], "chat_id": "1"}, "/cast add"),
        ({"type": "risuModule", "module": {}}, "RisuAI module"),
        ({"type": "risuChat", "data": {}}, "RisuAI chat"),
        ({"kind": "scenario", "name": "A", "entries": [{"text": "a"}]}, "Agnai scenario"),
        ({"storyContainerVersion": 1}, "NovelAI story"),
        ({"scenarioVersion": 3, "context": []}, "NovelAI scenario"),
        ({"gamestarted": True, "actions": []}, "KoboldAI save"),
        ({"info": {}, "histories": {}}, "Character.AI chats"),
        ({"character": {"name": "A", "external_id": "1"}}, "Character.AI"),
        ({"messages": [{"role": "user", "content": "Hi"}]}, "a model's API"),
        ([build.tavern()], "a list of cards"),
        ({"messages": [{"msg": "Hi"}, 7]}, "damaged at message 2"),
        ({"internal": [["Hi"]], "visible": []}, "damaged at exchange 1"),
        (b"%PDF-1.7\n", "a PDF"),
        (b"Rar!\x1a\x07", "RAR archive"),
        (b"top_p: 0.9\n", "text-generation-webui"),
        (b"o\0\xff", "RisuAI module"),
        (DOCX, "office document"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_known_file_is_named(content, named):
    data = content if isinstance(content, bytes) else as_json(content)
    assert not is_bundle(data)
    for read in (read_card, read_story):
        with pytest.raises(BadFile, match=named):
            read(data, "a.risum" if data.startswith(b"o\0") else "a.json")


def test_a_card_is_a_card_whatever_else_it_holds():
    card = {"name": "Pell", "first_mes": "Hi.", "maxTokens": 9, "histories": []}
    assert read_card(as_json(card), "a.json").card.name == "Pell"
