"""Who is taken for a minor, and what people are told of why."""

from benchmarks.restrictions import card_is_right, labelled
from bot.domain.cards import Card
from bot.domain.safety.filter import FilterRules, Topic, judge
from bot.domain.safety.minors import ages_in_card
from tests.cogs.cards import card, runner
from tests.cogs.server import refused

MOTHER = "Marta is 40. Her daughter Lily is 9 years old."


def test_only_the_characters_own_age_counts_and_doubt_keeps_the_restriction():
    cards = [(label, each) for label, some in labelled("minors").items() for each in some]
    assert len(cards) > 100 and [each for each in cards if not card_is_right(*each)] == []


def test_the_child_whom_a_card_mentions_is_still_protected():
    rules = FilterRules(
        "adult", children=ages_in_card(Card(name="Marta", description=MOTHER)).children
    )
    assert judge("Marta, [sexual].", rules) is None
    assert judge("Lily's here. [sexual]", rules) is Topic.MINORS
    assert judge("Her daughter, [sexual].", rules) is Topic.MINORS
    assert judge("I kiss her passionately, and Lily.", rules) is Topic.ROMANCE
    assert judge("Lily flies a kite.", rules) is None


async def test_the_reason_is_the_true_one_and_quotes_only_to_those_who_may_read(server):
    admin = runner(server)
    answer = await admin("character install", file=card("Marta", MOTHER))
    assert "Installed" in answer.text
    thread = await server.play("Marta")
    assert "platonic" not in (await server.do(thread, "story settings")).text

    answer = await admin("character install", file=card("Pip", "A squire. Age: 15", tags=["nsfw"]))
    refused(answer, "marked as adult", "Pip’s description", "“Age: 15”")
    await admin("character install", file=card("Pip", "A squire. Age: 15"))
    await admin("character install", file=card("Odo", tags=["Kid"]))
    told = (await server.do(await server.play("Odo"), "story settings")).text
    assert "and Odo is presented as a minor by the tag “Kid”" in told
    thread = await server.play("Pip")
    told = (await server.do(thread, "story settings")).text
    assert "and Pip’s description presents" in told and "Age: 15" not in told
    thread = await server.play("Pip", by=server.admin)
    assert "“Age: 15”" in (await server.do(thread, "story settings", by=server.admin)).text


async def test_a_persona_is_read_in_the_same_way(server):
    alice = runner(server, server.alice)
    assert "platonic" not in (await alice("persona create", name="Marta", description=MOTHER)).text
    answer = await alice("persona edit", appearance="A 15-year-old with freckles.")
    assert "platonic only" in answer.text and "“A 15-year-old”" in answer.text
    thread = await server.play()
    await server.alice.say(thread, "[sexual]")
    await server.discord.until(lambda: "Marta’s appearance presents" in thread.transcript())
    assert "15-year" not in thread.transcript() and not server.model.replies
