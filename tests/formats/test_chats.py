import pytest

from bot.domain.chat_log import ChatLog, LoggedMessage
from bot.errors import BadFile
from bot.formats.read import read_chat
from tests.formats.builders import as_json, lines

HEADER = {"user_name": "unused", "character_name": "unused", "chat_metadata": {}}
HELLO = {"name": "Mirelle", "is_user": False, "mes": "Come\u2028in."}
THANKS = {"name": "Ode", "is_user": True, "is_system": False, "mes": "Thanks."}
MOMENT = 1714111560  # 26 April 2024, 06:06 UTC


def message(**fields):
    return read_chat(lines(HEADER, HELLO | fields), "a").log.messages[0]


@pytest.mark.parametrize(
    "data",
    [
        lines(HEADER, HELLO, THANKS),
        lines(HELLO, THANKS),
        lines(HEADER, HELLO, THANKS).replace(b"\n", b"\r\n\r\n").decode().encode("utf-16"),
        as_json([HEADER, HELLO, THANKS]),
    ],
    ids=["header", "no header", "windows", "array"],
)
def test_a_log_is_read_with_its_speakers(data):
    assert read_chat(data, "a").log == ChatLog(
        "Mirelle",
        "Ode",
        (
            LoggedMessage("Mirelle", False, ("Come\u2028in.",)),
            LoggedMessage("Ode", True, ("Thanks.",)),
        ),
    )


@pytest.mark.parametrize(
    ("fields", "takes", "chosen"),
    [
        ({"mes": "b", "swipes": ["a", "b"], "swipe_id": 1}, ("a", "b"), 1),
        ({"mes": "edited", "swipes": ["a", "b"], "swipe_id": 1}, ("a", "edited"), 1),
        ({"mes": "b", "swipes": ["a", "b"]}, ("a", "b"), 1),
        ({"mes": "a", "swipes": ["a", "b"], "swipe_id": 9}, ("a", "b"), 0),
        ({"mes": "c", "swipes": ["a", "b"], "swipe_id": 2}, ("a", "b", "c"), 2),
        ({"mes": "a", "swipes": [], "swipe_id": 3}, ("a",), 0),
        ({"mes": None, "swipes": ["a", "b"], "swipe_id": 1}, ("a", "b"), 1),
        ({"mes": {"message": "a"}, "swipes": [{"message": "a"}, {"message": "b"}]}, ("a", "b"), 0),
    ],
)
def test_the_chosen_take_is_the_text_that_was_shown(fields, takes, chosen):
    assert (message(**fields).takes, message(**fields).chosen) == (takes, chosen)


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        (MOMENT * 1000, MOMENT),
        (str(MOMENT * 1000), MOMENT),
        ("2024-04-26T08:06:00+02:00", MOMENT),
        ("2024-04-26T06:06:00.000Z", MOMENT),
        ("April 26, 2024 6:06am", MOMENT),
        ("April 26, 2024 12:06pm", MOMENT + 6 * 3600),
        ("2024-04-26@06h06m10s", MOMENT + 10),
        ("2024-4-26 @06h 06m 10s 125ms", MOMENT + 10.125),
        ("April 31, 2024 6:06am", None),
        (1e300, None),
        (None, None),
    ],
)
def test_dates(written, seconds):
    assert message(send_date=written).sent_at == seconds


def test_hidden_messages_and_attachments():
    file = read_chat(lines(HELLO | {"is_system": True, "extra": {"image": "a.png"}}), "a")
    assert file.log.messages[0].hidden
    assert "attached" in file.warnings[0]


@pytest.mark.parametrize("line", [1, 2, 4])
@pytest.mark.parametrize("damage", [b'{"name": "Ode", "mes": "Tha', b"oops", b'{"name": "Ode"}'])
def test_a_damaged_chat_names_the_line(line, damage):
    rows = [as_json(HELLO)] * 4
    rows[line - 1] = damage
    with pytest.raises(BadFile, match=rf"line {line}\b"):
        read_chat(b"\n".join(rows), "a")
