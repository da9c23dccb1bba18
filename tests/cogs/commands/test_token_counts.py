"""Estimates of tokens follow what the model's server reports."""

import pytest

from tests.cogs.server import said

# Characters to a token, about as large hosted tokenizers have them.
LANGUAGES = {
    "English": ("The ferry is late, and the rain has not stopped since noon. ", 4.6),
    "Russian": ("Паром опаздывает, а дождь не прекращается с полудня. ", 3.4),
    "Chinese": ("渡船晚点了，雨从中午起就没有停过。", 1.4),
    "Finnish": ("Lautta on myöhässä, eikä sade ole lakannut keskipäivän jälkeen. ", 2.7),
}


@pytest.mark.parametrize("language", LANGUAGES)
async def test_a_story_fills_its_context_and_is_counted_closely(server, language):
    sentence, per_token = LANGUAGES[language]
    numbered = "".join(f"{n}{sentence}" for n in range(60))  # or it would be a loop
    model, text = server.model, numbered[: round(per_token * 250)].strip()

    def count(whole):
        own = whole.count(text) * len(text)
        return round(own / per_token + (len(whole) - own) / 4.6)

    model.count_tokens, model.context_size, model.reply_with = count, 8192, text
    thread = await server.play()
    for _ in range(18):
        await server.exchange(thread, text)
    read = [count(each.text) for each in model.replies]
    assert len(said(thread)) == 18 and 0.75 * 8192 < max(read) < 8192 - 400
    report = (await server.do(thread, "story prompt")).text
    told = int(report.partition("About ")[2].partition(" of")[0].replace(",", ""))
    assert told == pytest.approx(read[-1], rel=0.15)
