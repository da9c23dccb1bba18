"""What the model reads last: the task, the notes that steer it, and the story's settings."""

from collections.abc import Mapping

from bot.prompt import token_budget
from bot.prompt.macros import Macros
from bot.prompt.manner import Manner, unanswered_posts
from bot.prompt.render import render
from bot.prompt.repetition import repeated_in
from bot.prompt.room import is_small_talk, present
from bot.prompt.story import Story
from bot.prompt.system_message import wellbeing_note
from bot.prompt.wording import Wording
from bot.prompt.writing_first import first_note


def brief_names(story: Story) -> dict[str, str]:
    names = {"char": story.card.called, "user": story.players[0]}
    return {key: token_budget.brief(name, story.context_tokens) for key, name in names.items()}


def opening_notes(story: Story) -> str:
    """The comments of a first scene that held nothing else, for the model that writes it."""
    first = story.turns[0]
    return "" if story.conversation or first.text else first.for_model


def steering(story: Story, macros: Macros, wording: Wording | None) -> dict[str, str]:
    """The texts that others wrote, which may have to be cut."""
    card, names = story.card, {**brief_names(story), "others": story.others_told}
    reminder, post_history = render("reminder", **names), card.post_history
    if not _is_ours(wording):  # the style is the preset's, but it cannot know who else is here
        reminder = render("group_reminder", **names) if story.in_channel or story.others[1:] else ""
    if wording and "post_history" in wording.used:
        post_history = ""
    return {
        "reminder": macros.run(post_history, original=reminder).strip() or reminder,
        "deep": macros.run(card.depth_prompt.text).strip() if card.depth_prompt else "",
        "standing_note": story.setup.standing_note,
        "opening_notes": opening_notes(story),
        "hint": story.hint,
    }


def closing(story: Story, wording: Wording | None, texts: Mapping[str, str], manner: Manner) -> str:
    card, said, ours = story.card, story.conversation, _is_ours(wording)
    if story.privately:
        task = "whisper"
    elif story.occasion:
        task = "write first"
    elif story.joins_in:
        task = "join in"
    elif story.is_arriving and not (story.in_channel and any(unanswered_posts(story))):
        task = "return" if len(story.setup.stays_known(story.character_id)) > 1 else "enter"
    elif said:
        task = "continue" if story.is_own(said[-1]) else "answer"
    else:
        task = "enter" if story.head.carried.replies > 1 or story.other_characters else "open"
        task = "sequel" if task == "open" and story.setup.follows else task
    names, noted = brief_names(story), bool(story.setup.standing_note)
    how = render(
        "manner",
        **names,
        manner=manner,
        aloud=story.aloud,
        brief=is_small_talk(story) or bool(story.occasion),
        noted=noted,
        follows_story=ours and bool(said),
        language=token_budget.brief(story.settings.language, story.context_tokens),
    )
    posts = unanswered_posts(story)
    return render(
        "closing",
        **names,
        **texts,
        task=task,
        first=first_note(story, names),
        company=_company(story),
        whisperer=token_budget.brief(story.head.speaker, story.context_tokens),
        whispered=story.has_whispers,
        known=bool(story.earlier),
        manner=" ".join(how.split()),
        worn=" ".join(render("repetition", **names, repeated=repeated_in(story)).split()),
        steered=bool(card.post_history or card.depth_prompt or noted or manner.directed),
        wellbeing=wellbeing_note(f"{post.text}\n{post.direction}" for post in posts),
        # The limits have the last word, whatever a preset has said since the first.
        policy=render("policy", rules=story.rules) if wording else "",
    )


def _company(story: Story) -> list[str]:
    """Whom someone who walks in would see, which a narrator is not."""
    cast = (each for each in story.setup.cast if each.id != story.character_id)
    seen = [each.name for each in cast if not story.setup.is_narrator(each.id)]
    return [*(each.name for each in present(story)), *seen]


def _is_ours(wording: Wording | None) -> bool:
    return wording is None or wording.keeps_own
