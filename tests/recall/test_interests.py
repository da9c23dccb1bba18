from bot.domain.cards import Card
from bot.recall.interests import Interests


def test_a_name_is_no_interest_but_the_craft_in_it_is():
    card = Card(name="Chess Tutor Vera", description="Vera, the Tutor, teaches chess gambits.")
    assert set(Interests.of(card, []).keywords) == {"teaches", "chess", "gambits"}
