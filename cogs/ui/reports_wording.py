"""How a report looks to moderators."""

import discord

from bot.domain.reports import Decision, Report, Shown
from bot.domain.turns import Turn
from bot.engine.moderation.reports_cases import Case
from cogs.ui.text import clip, plain

# With the reason and the headings, these stay within an embed's 6,000 characters.
MESSAGE_LENGTH = 2400
CONTEXT_LENGTH = 450

NOT_STORED = "These words are in no story, so I do not keep them. Follow the link above."
_DONE = {
    Decision.DISMISS: "Dismissed",
    Decision.REMOVE: "Removed",
    Decision.BLOCK: "User blocked",
    Decision.RETIRE: "Character retired",
}


def where(report: Report, shown: Shown | None = None) -> str:
    if report.from_dm:
        return "a DM"
    server_id, shown = report.realm.partition(":")[2], shown or report.shown
    if not shown.message_id:
        return f"<#{shown.place_id}>" if shown.place_id else "a closed story"
    return f"https://discord.com/channels/{server_id}/{shown.place_id}/{shown.message_id}"


def reporter(report: Report) -> str:
    return "an automatic check" if report.automatic else f"<@{report.user_id}>"


def status(report: Report) -> str:
    """Always one line."""
    done = [
        f"{_DONE[each.decision]} by <@{each.user_id}> <t:{int(each.at)}:R>"
        for each in report.rulings
    ]
    if report.undeleted:
        done.append("I could not delete the message, so that is to be done by hand")
    return "**Report** · " + (" · ".join(done) or "Waiting for a moderator")


def card(case: Case, seen: str | None = None) -> discord.Embed:
    """`seen` is the message as its reporter saw it, which is known only while they report it."""
    report, turn = case.report, case.turn
    if seen is not None:
        words = plain(seen) or "(No text.)"
    else:
        words = (_words(turn) or "(Since deleted.)") if turn else NOT_STORED
    about = [f"Reported by {reporter(report)} <t:{int(report.at)}:R>, in {where(report)}"]
    if report.character_id and turn:
        about.append(f"Spoken by {clip(plain(turn.speaker), 100)}")
    if report.accused_id:
        about.append(f"{'Prompted' if report.shown.ours else 'Written'} by <@{report.accused_id}>")
    quoted = clip(words, MESSAGE_LENGTH)
    embed = discord.Embed(description="\n".join([*about, f">>> {quoted}"]))
    if report.reason:
        embed.add_field(name="Reason", value=clip(plain(report.reason), 1000), inline=False)
    for back, each in zip(range(len(case.before), 0, -1), case.before, strict=True):
        who = f" (<@{each.author_id}>)" if each.author_id else ""
        said = f"**{clip(plain(each.speaker), 40)}**{who}: {clip(_words(each), CONTEXT_LENGTH)}"
        embed.add_field(name=f"{back} before", value=said, inline=False)
    return embed


def _words(turn: Turn) -> str:
    direction = f"(Direction: {turn.direction})" if turn.direction else ""
    return plain(f"{turn.text} {direction}".strip())
