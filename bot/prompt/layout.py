"""The first half of building a prompt: what fires, and how much of the history fits.

The caller then knows where the window starts, and fetches what lies before it.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bot.domain.chat import MESSAGE_TOKENS, Message, Role, clip_tokens, estimate_tokens
from bot.domain.lore import Position
from bot.domain.story_settings import Style
from bot.domain.styles import is_narrated, without_asterisks
from bot.domain.turns import Carried, Kind, Turn
from bot.prompt import token_budget
from bot.prompt.authored import Authored, write_out
from bot.prompt.chatting import chat_notes, with_pauses, without_first_pause
from bot.prompt.giving_way import leaving_room
from bot.prompt.instructions import brief_names, closing
from bot.prompt.lore import room
from bot.prompt.lore.entries import FiredLore
from bot.prompt.manner import manner_of
from bot.prompt.render import render
from bot.prompt.room import as_joined_in, room_notes
from bot.prompt.story import Cut, Insert, Story
from bot.prompt.system_message import Definition, lore_slot
from bot.prompt.token_budget import PICTURE_TOKENS, STORY_STEPS, Shares
from bot.prompt.wording import Wording
from bot.prompt.writing_first import marks_cost

LONGEST_MESSAGE = 0.65  # of what the prefix leaves, once the history no longer fits
HEADING_TOKENS = 120  # the opening line, and the headings of the notes, memories and summaries
CLOSING_TOKENS = 100  # about what our own last words take
# Past this, lore that comes and goes leaves the prefix: each change would pay for the history anew.
LONG_HISTORY = 6000


@dataclass(frozen=True)
class Layout:
    definition: Definition
    wording: Wording | None  # None: Greenroom's own
    lore: tuple[FiredLore, ...]
    inserts: Sequence[Insert]
    closing: str
    chat_notes: str
    history: Sequence[Message]
    shares: Shares
    lasting_tokens: int  # what memories may take of the prefix, whatever lore comes and goes
    reply_tokens: int
    style: Style  # the one that the reply is held to
    needs_words: bool
    carried: Carried
    cuts: tuple[Cut, ...]
    lore_stopped: bool


def lay_out(story: Story) -> Layout:
    limits, carried = (story.context_tokens, story.spare_tokens), story.head.carried
    manner = manner_of(story)
    reply_tokens = token_budget.reply_tokens(
        manner.settings.length, story.preset.reply_tokens, story.context_tokens
    )
    whole = token_budget.prompt_tokens(
        *limits, reply_tokens, carried.token_scale, manner.kept_tokens
    )
    reply_tokens = max(reply_tokens, manner.asked_tokens)
    authored = write_out(story, whole)
    start = max(carried.window_start, story.turns[0].depth)
    steps = STORY_STEPS if start else _steps(story, authored, whole)
    layout = _fit(story, authored, whole, reply_tokens, start, steps)
    if layout.carried.window_start and steps < STORY_STEPS:  # all that can gives way before a trim
        return _fit(story, authored, whole, reply_tokens, start, STORY_STEPS)
    return layout


def _fit(
    story: Story, authored: Authored, whole: int, reply_tokens: int, start: int, steps: int
) -> Layout:
    sent = _sent(story, authored, whole, steps)
    manner = manner_of(story, (entry.content for entry in authored.lore))
    last_words = closing(story, sent.wording, sent.steering, manner)
    inserts, notes = _deep_note(story, sent), chat_notes(story, brief_names(story))
    inserts += room_notes(story, whole)
    free = whole - sent.frame_tokens() - sum(map(room.size, sent.lore))
    after_prefix = free + token_budget.cost(sent.definition.examples) - sent.steering_tokens
    summaries = token_budget.summary_tokens(after_prefix)
    most = token_budget.memory_tokens(story.context_tokens, after_prefix)
    memories = min(most, story.memory_tokens)
    free -= HEADING_TOKENS + estimate_tokens(last_words + notes) + 2 * MESSAGE_TOKENS
    free -= 2 * token_budget.cost(brief_names(story).values())  # the headings repeat them
    free -= sum(_cost(insert.message) for insert in inserts)
    keyed = _keyed_lore(authored, whole, free - summaries - memories - whole // 8)
    free -= sum(map(room.size, keyed))
    # Pictures take at most a third of what is left, so a small context is only told of them.
    affordable = max(free - summaries - memories, 0) // (3 * PICTURE_TOKENS)
    if len(story.pictures) > affordable:
        story = replace(story, pictures=story.pictures[:affordable])
    free -= len(story.pictures) * PICTURE_TOKENS

    turns = [turn for turn in story.witnessed if turn.depth >= start]
    free -= marks_cost(turns)
    messages = with_pauses(story, turns, [_message(story, turn) for turn in turns])
    shares = Shares.of(max(free, 0), summaries, memories, trimmed=start > 0)
    history = _shortened(messages, shares.history, int(after_prefix * LONGEST_MESSAGE))
    history, shares, start = _window(
        turns, history, start, whole, max(free, 0), summaries, memories
    )
    size = sum(map(_cost, history))
    borrowing = _lore_in(
        shares.history - size - shares.recalled // 2, authored, [*sent.lore, *keyed]
    )
    shares = replace(shares, history=shares.history - sum(map(room.size, borrowing)))
    chosen = {entry.id: entry for entry in (*sent.lore, *keyed, *borrowing)}
    lore = [chosen[entry.id] for entry in authored.lore if entry.id in chosen]
    if size > LONG_HISTORY:
        lore = [entry if entry.constant else _out_of_prefix(entry) for entry in lore]
    inserts += [
        Insert(e.depth, _note(e.text, e.role)) for e in lore if e.position is Position.IN_CHAT
    ]
    cuts = (*_cut_turns(turns, messages, history, start), *authored.cuts(replace(sent, lore=lore)))
    carried = story.head.carried
    carried = carried.but(
        window_start=start,
        story_steps=steps,
        lore_timers=carried.lore_timers | {story.character_id: _timers(story, authored, cuts)},
        variables=authored.variables,
    )
    return Layout(
        definition=sent.definition,
        wording=sent.wording,
        lore=tuple(lore),
        inserts=inserts,
        closing=last_words,
        chat_notes=notes,
        history=without_first_pause(story, turns, start, history),
        shares=shares.lending(size),
        lasting_tokens=min(memories, token_budget.lasting_tokens(most)),
        reply_tokens=manner.ceiling or max(reply_tokens, manner.most_tokens),
        style=manner.held_to,
        needs_words=bool(manner.texting and manner.texting.needs_words),
        carried=carried,
        cuts=cuts,
        lore_stopped=authored.lore_stopped,
    )


def _steps(story: Story, authored: Authored, whole: int) -> int:
    """How much of the prompt the story needs, with the lore that it calls for. It never falls."""
    keyed = sum(room.size(entry) for entry in authored.lore if not entry.constant)
    said = (f"{turn.speaker}: {turn.as_prompted} {turn.direction}" for turn in story.witnessed)
    needed = sum(estimate_tokens(text) + MESSAGE_TOKENS for text in said)
    needed += min(keyed, int(whole * token_budget.LORE))
    needed += HEADING_TOKENS + CLOSING_TOKENS + token_budget.STATE_TOKENS
    needed += min(story.memory_tokens, token_budget.memory_tokens(story.context_tokens, whole))
    needed += len(story.pictures) * 3 * PICTURE_TOKENS
    steps, had = math.ceil(needed * STORY_STEPS / whole), story.head.carried.story_steps
    if 0 < had < steps and whole < token_budget.SMALL_PROMPT:
        ahead = max(steps, had + math.ceil(token_budget.LEAST_ROOM * STORY_STEPS / whole))
        before, now, then = (_sent(story, authored, whole, n) for n in (had, steps, ahead))
        # Only examples go before they must, to spare the model reading the story again.
        fewer = replace(now.definition, examples=then.definition.examples)
        if before != now and then == replace(now, definition=fewer):
            steps = ahead
    return min(max(steps, had), STORY_STEPS)


def _sent(story: Story, authored: Authored, whole: int, steps: int) -> Authored:
    return leaving_room(authored, story, whole, whole * steps // STORY_STEPS)


def _deep_note(story: Story, sent: Authored) -> list[Insert]:
    deep, text = story.card.depth_prompt, sent.steering["deep"]
    return [Insert(deep.depth, _note(text, deep.role))] if deep and text else []


def _keyed_lore(authored: Authored, whole: int, most: int) -> list[FiredLore]:
    """What the history makes room for. Entries may ignore the share, but not squeeze it out."""
    entries = [entry for entry in authored.lore if not (entry.constant or entry.past_budget)]
    beyond = sum(room.size(entry) for entry in entries if entry.ignores_budget)
    return room.fit(entries, min(int(whole * token_budget.LORE) + beyond, most))


def _lore_in(unused: int, authored: Authored, placed: Sequence[FiredLore]) -> list[FiredLore]:
    """The rest borrows what the history leaves. That changes with each reply."""
    done = {entry.id for entry in placed}
    waiting = {entry.id: entry for entry in authored.lore if entry.id not in done}
    called_for = room.fit([entry for entry in waiting.values() if not entry.constant], unused)
    unused -= sum(map(room.size, called_for))
    done.update(entry.id for entry in called_for)
    rest = [entry for entry in waiting.values() if entry.id not in done]
    in_part = room.fit(rest, unused, least_part=room.LEAST_PART)
    crowded = any(not entry.constant for entry in rest)  # so what gets in will keep changing
    return [
        *(map(_out_of_prefix, called_for) if crowded else called_for),
        *map(_out_of_prefix, in_part),
    ]


def _out_of_prefix(entry: FiredLore) -> FiredLore:
    return replace(entry, position=None, constant=False) if lore_slot(entry) else entry


def _timers(story: Story, authored: Authored, cuts: Sequence[Cut]) -> dict[str, int]:
    """An entry that was left out has not had its turn, so its timer does not start."""
    left_out = {cut.lore.id for cut in cuts if cut.lore and not cut.sent}
    now = story.head.carried.messages
    return {name: at for name, at in authored.timers.items() if at < now or name not in left_out}


def _cut_turns(
    turns: Sequence[Turn], messages: Sequence[Message], history: Sequence[Message], start: int
) -> Iterator[Cut]:
    in_window = (pair for pair in zip(turns, messages, strict=True) if pair[0].depth >= start)
    for (turn, whole), sent in zip(in_window, history, strict=False):
        if sent != whole:
            what = "a post" if turn.by_player else "a reply" if turn.depth else "the greeting"
            yield Cut(what, _cost(sent), _cost(whole), of_post=turn.by_player)


def _shortened(messages: Sequence[Message], tokens: int, longest: int) -> Sequence[Message]:
    """One huge message, such as a greeting, loses its middle before a trim takes all of it."""
    if not messages or sum(map(_cost, messages)) <= tokens:
        return messages
    *earlier, latest = messages
    return [*(replace(m, content=clip_tokens(m.content, longest)) for m in earlier), latest]


def _window(
    turns: Sequence[Turn],
    messages: Sequence[Message],
    start: int,
    whole: int,
    free: int,
    summaries: int,
    memories: int,
) -> tuple[list[Message], Shares, int]:
    """The history that is sent, the shares, and the depth at which it starts."""
    history, size = list(messages), sum(map(_cost, messages))
    shares = Shares.of(free, summaries, memories, trimmed=start > 0)
    if size > shares.history and turns:
        # The first trim also makes room for what it leaves behind, which is not to deepen it.
        held, shares = shares.history, Shares.of(free, summaries, memories, trimmed=True)
        words = (n for n, turn in enumerate(turns) if turn.spoken or turn.is_private)
        first, latest = 0, max(words, default=len(turns) - 1)
        least = token_budget.after_trim(held, whole)
        while first < latest and (size > shares.history or size - _cost(history[first]) >= least):
            size -= _cost(history[first])
            first += 1
        if size > shares.history:  # the latest words matter more than the pictures after them
            del history[latest + 1 :]
        start, history = turns[first].depth, history[first:]
        last, tokens = history[-1], shares.history - MESSAGE_TOKENS
        history[-1] = replace(last, content=clip_tokens(last.content, tokens))
    return history, shares, start


def _message(story: Story, turn: Turn) -> Message:
    if turn.joins_in:
        return as_joined_in(turn)
    if story.is_own(turn):
        said = turn.as_prompted  # a model follows its own replies before any instruction
        noted = story.setup.standing_note and turn.depth  # the note may have asked for them
        if story.settings.style == "chat" and not noted and is_narrated(turn.text):
            return Message("user", render("chat_scene", turn=turn))
        plain = without_asterisks(said) if story.settings.style == "novel" and not noted else said
        return Message("assistant", plain if plain.strip() else said)
    if turn.is_private:  # its own too are notes, or it would think that it had said them aloud
        return Message("user", render("whisper", **brief_names(story), turn=turn))
    if turn.kind is Kind.PICTURE:  # as a note, which is not the character's to imitate
        return Message("user", render("picture_shown", turn=turn))
    quoted = story.quoted.get(turn.id)
    if quoted and quoted.id == turn.parent_id:
        quoted = None  # it follows those words anyway
    pictures = tuple(jpeg for turn_id, jpeg in reversed(story.pictures) if turn_id == turn.id)
    return Message("user", render("post", turn=turn, quoted=quoted), pictures)


def _note(text: str, role: Role) -> Message:
    # Many chat templates take only one system message, so later ones become marked notes.
    return Message("user", render("note", text=text)) if role == "system" else Message(role, text)


def _cost(message: Message) -> int:
    return estimate_tokens(message.content) + MESSAGE_TOKENS
