import json

import pytest

from bot.domain.cards import Card
from bot.domain.styles import in_style, preferred_style
from bot.formats.cards.tavern import read_data, write_data

SCENE = '*She looks up from the nets.* "You are late."'


@pytest.mark.parametrize(
    ("card", "style"),
    [
        ({"style": "chat", "greetings": [SCENE]}, "chat"),
        ({"style": "as written", "tags": ["Texting"]}, "as written"),
        ({"tags": ["Texting"], "greetings": ["Morning!"]}, "chat"),
        ({"system_prompt": "Write like a text message. Be brief."}, "chat"),
        ({"scenario": "{{char}} is texting {{user}} from work."}, "chat"),
        ({"greetings": ["heyy u up?"]}, "chat"),
        ({"greetings": ["Hello."]}, "as written"),
        ({"tags": ["Texting"], "greetings": [SCENE]}, "as written"),
        ({"system_prompt": "Never write like a text message."}, "as written"),
    ],
)
def test_the_style_that_a_card_prefers(card, style):
    assert preferred_style(Card(name="Jo", **card)) == style


def test_a_cards_style_survives_export_and_a_wrong_one_is_named():
    written = json.loads(json.dumps(write_data(Card(name="Jo", style="chat"))))
    assert written["extensions"] == {"greenroom": {"style": "chat"}}
    assert read_data(written, "")[0].style == "chat"
    card, (warning,) = read_data({"extensions": {"greenroom": {"style": ["sms"]}}}, "Jo")
    assert card.style is None and "style is chat, scene, novel" in warning


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ('*She grins.* "Told you," *she says.* "Pay up."', "Told you. Pay up."),
        ('😏 "Morning."\n\n*yawns*\n\n"Tea?"', "😏 Morning.\nTea?"),
        ('*so not* what I meant by "fine"', '*so not* what I meant by "fine"'),
        ("*waves*", "*waves*"),
        ("Ha. [OOC: yes, this is an AI.]", "Ha. [OOC: yes, this is an AI.]"),
        (
            "Oh. [She looks away.] See [the old map](https://a.example) [sic]",
            "Oh. See [the old map](https://a.example) [sic]",
        ),
        ("[3 hours later, on Monday at 09:10]\nstill here", "still here"),
        ("[react: 👍]", "👍"),
        ("*reacts with ❤️*", "❤️"),
        ("<react>😂</react> stop it", "😂 stop it"),
        ("(reaction: ???)", "(reaction: ???)"),
    ],
)
def test_a_chat_keeps_only_the_words(written, kept):
    assert in_style(written, "chat") == kept
