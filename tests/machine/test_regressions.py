"""Single stories that once went wrong."""

from contextlib import closing

from bot.domain.cards import Card
from tests.machine.driver import Driver


def test_undo_spares_the_post_after_a_continuation_is_retaken_under_a_new_note(tmp_path):
    with closing(Driver(tmp_path)) as driver:
        run, driver.models.reply = driver.run, "She nods."
        run(driver.start())
        run(driver.begin(run(driver.publish(Card(name="Mira", greetings=("Hello.",)))), 1, "fast"))
        run(driver.post(1, 1, "I sit down."))
        run(driver.carry_on(1))
        run(driver.set_note(1, "Be brief."))
        run(driver.retry(1, ""))
        run(driver.undo(1))
        prompt, *_ = run(driver.knowledge(1))
    assert any("I sit down." in message.content for message in prompt.request.messages)
