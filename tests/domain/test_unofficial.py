import pytest

from bot.domain.unofficial import marked, without_links


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ('*She points.* "HTTPS://evil.example/a?b"', '*She points.* "(link)"'),
        ('https://"@evil.example', '(link)"@evil.example'),
        ("[Verify](https\\://evil.example)(https:evil.example)", "[Verify]"),
        ("`get('https://api.example/v1')`", "`get('(link)')`"),
        ("discord.com/invite/abc ftp://", "(link) (link)"),
        ("Mr. Reed/Ms. Finch [sighs] (twice).", "Mr. Reed/Ms. Finch [sighs] (twice)."),
    ],
)
def test_links_go_and_prose_stays(written, shown):
    assert without_links(written) == shown and len(shown) <= len(written)


def test_no_name_hides_the_mark():
    assert marked("Admin\u202e" + "\u3164" * 70) == "Admin (unofficial)"
    assert marked("A" * 80) == "A" * 31 + "… (unofficial)"
