import logging
from urllib.parse import parse_qs, urlsplit

import discord
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.domain.message_splitting import message_length
from bot.errors import log_fault
from cogs.ui.permissions import invite_url, missing_permissions
from cogs.ui.text import choices, clip, plain


@pytest.mark.parametrize(
    "text",
    [
        "Try /persona create (it's quick): 1 + 1 = 2, no. #1!",
        "See https://example.com/a_b_c?d=1#e",
        "[draft] a < b, a well-known name",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert plain(text) == text


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("**a** _b_ ||c|| `d`", r"\*\*a\*\* \_b\_ \|\|c\|\| \`d\`"),
        ("[bank](https://example.com)", r"\[bank](https://example.com)"),
        ("[[a] b](https://example.com)", r"\[\[a] b](https://example.com)"),
        ("# Big\n-# small\n> quote\n- ## x", "\\# Big\n-\\# small\n\\> quote\n- \\## x"),
        ("@everyone <#1> <t:1:R>", "@\u200beveryone \\<#1> \\<t:1:R>"),
        (r"\*a*", r"\\\*a\*"),
    ],
)
def test_markup_is_escaped(text, escaped):
    assert plain(text) == escaped


@settings(deadline=None, derandomize=True)
@given(st.text("a \\🎲"), st.integers(0, 12))
def test_clipped_text_fits_and_is_a_prefix(text, limit):
    clipped = clip(text, limit)
    assert message_length(clipped) <= limit
    assert text.startswith(clipped.removesuffix("…"))
    assert (clipped == text) == (message_length(text) <= limit)


def test_choices_fit_discords_limits():
    offered = choices([" ", "x" * 150, "Mara", "Mara", *map(str, range(40))])
    assert len(offered) == 25
    assert [choice.value for choice in offered[:3]] == ["x" * 100, "Mara", "0"]
    assert len(offered[0].name) == 100


def test_the_invite_asks_for_what_is_needed_and_no_more():
    query = parse_qs(urlsplit(invite_url(42)).query)
    asked = discord.Permissions(int(query["permissions"][0]))
    assert (query["client_id"], query["scope"]) == (["42"], ["bot applications.commands"])
    assert sum(granted for _, granted in asked) == 12
    assert asked.connect and asked.speak
    assert missing_permissions(asked) == []
    assert missing_permissions(asked, "embed_links", "manage_guild") == ["Manage Server"]


def test_a_faults_causes_are_logged_without_their_messages(caplog):
    try:
        try:
            raise OSError(28, "secret")
        except OSError as cause:
            raise ExceptionGroup("secret", [ValueError("secret")]) from cause
    except ExceptionGroup as error:
        log_fault(logging.getLogger(__name__), "Saving failed", error)
    assert "caused by ValueError" in caplog.text
    assert "caused by OSError (errno 28)" in caplog.text
    assert "secret" not in caplog.text
