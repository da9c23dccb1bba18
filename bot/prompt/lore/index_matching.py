"""Whether an entry's keys call for it."""

from dataclasses import dataclass

from bot.domain.lore import Logic
from bot.prompt.lore.keys import Key, KeyMatcher, Passage
from bot.prompt.lore.rules import Rule
from bot.prompt.lore.rules_scan import LoreScan


@dataclass(frozen=True)
class Match:
    rule: Rule
    reason: str
    score: int = 0  # key hits, for groups that score
    sticky: bool = False


class Scanner:
    """The text of one scan: the recent messages, and then the lore that has fired."""

    def __init__(self, scan: LoreScan) -> None:
        self._scan = scan
        self._matcher = KeyMatcher(scan.macros)
        self._chats: dict[int, Passage] = {}
        self.lore: list[Passage] = []

    def chat(self, depth: int) -> Passage:
        messages = self._scan.messages
        depth = min(depth, len(messages))
        if depth not in self._chats:
            # SillyTavern starts each message with \x01, and authors' patterns rely on that.
            latest = messages[len(messages) - depth :]
            self._chats[depth] = Passage("\n".join(f"\x01{text}" for text in latest))
        return self._chats[depth]

    def newest_text_holds(self, rule: Rule, keys: list[Key]) -> bool:
        return bool(self._matcher.found(keys, self.lore[-1:] or [self.chat(rule.scan_depth)]))

    def match(self, rule: Rule) -> Match | None:
        found = self._matcher.found
        chat = [self.chat(rule.scan_depth)]
        passages = chat + self.lore if rule.hears_lore else chat
        if (
            rule.exclude_keys
            and not rule.decorators.activate
            and found(rule.exclude_keys, passages)
        ):
            return None
        if rule.constant:
            return Match(rule, "always on")
        if hits := found(rule.keys, passages):
            extra = self._secondary_score(rule, passages)
            if extra is not None and (
                not rule.additional_keys or found(rule.additional_keys, passages)
            ):
                in_chat = found(hits, chat)
                reason = f'key "{(in_chat or hits)[0].text}"' + (
                    "" if in_chat else " in other lore"
                )
                return Match(rule, reason, len(hits) + extra)
        return Match(rule, "close in meaning") if rule.id in self._scan.similar else None

    def _secondary_score(self, rule: Rule, passages: list[Passage]) -> int | None:
        """What the secondary keys add to the score, or None where they forbid the entry."""
        if not rule.secondary_keys:
            return 0
        present = len(self._matcher.found(rule.secondary_keys, passages))
        match rule.entry.logic:
            case Logic.ANY:
                return present or None
            case Logic.ALL:
                return present if present == len(rule.secondary_keys) else None
            case Logic.NOT_ALL:
                return 0 if present < len(rule.secondary_keys) else None
            case Logic.NONE:
                return None if present else 0
