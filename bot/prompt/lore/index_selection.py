"""Which of the matching entries get in: groups, chance and the budget."""

import random
from collections import Counter, defaultdict

from bot.domain.chat_tokens import estimate_tokens
from bot.prompt.lore.index_matching import Match
from bot.prompt.lore.rules import Rule
from bot.prompt.lore.rules_scan import FiredLore, LoreScan


class Selection:
    def __init__(self, scan: LoreScan) -> None:
        self._scan = scan
        self._tokens_left = scan.budget
        self._spent_by_book: Counter[int] = Counter()
        self._taken_groups: set[str] = set()
        self.overflowed = False
        self.fired: dict[Rule, FiredLore] = {}

    def admit(self, matches: list[Match]) -> list[Rule]:
        """Take what may enter from one pass's matches, and return it."""
        admitted = []
        for match in sorted(self._one_for_each_group(matches), key=_claim, reverse=True):
            rule = match.rule
            if not (self._has_room(rule) and (match.sticky or self._is_lucky(rule))):
                continue
            text = self._scan.macros.expand(rule.content).strip()
            if self._pay(rule, estimate_tokens(text)):
                self.fired[rule] = rule.fired(text, match.reason, self._scan.length)
                self._taken_groups.update(rule.groups)
                admitted.append(rule)
        return admitted

    def _one_for_each_group(self, matches: list[Match]) -> list[Match]:
        matches = [match for match in matches if self._taken_groups.isdisjoint(match.rule.groups)]
        groups = defaultdict(list)
        for match in matches:
            for name in match.rule.groups:
                groups[name].append(match)
        losers: set[Rule] = set()
        for name, members in groups.items():
            rivals = [member for member in members if member.rule not in losers]
            if len(rivals) > 1:
                winner = _winner(rivals, self._chance(f"group {name}"))
                losers.update(rival.rule for rival in rivals if rival is not winner)
        return [match for match in matches if match.rule not in losers]

    def _is_lucky(self, rule: Rule) -> bool:
        percent = rule.entry.probability
        return percent >= 100 or self._chance(rule.id).randrange(100) < percent

    def _chance(self, subject: str) -> random.Random:
        """One generator for each decision, so that no entry changes another's luck."""
        return random.Random(f"{self._scan.macros.turn_seed}/{subject!a}")

    def _has_room(self, rule: Rule) -> bool:
        if rule.entry.ignore_budget:
            return True
        # Editors fill in a small book budget unasked, so it never bars constant or long entries.
        allowance = rule.book.token_budget or 0
        book_is_full = 0 < allowance <= self._spent_by_book[id(rule.book)]
        return not self.overflowed and (rule.constant or not book_is_full)

    def _pay(self, rule: Rule, tokens: int) -> bool:
        if rule.entry.ignore_budget:
            return True
        if tokens > self._tokens_left:
            self.overflowed = True
            return False
        self._tokens_left -= tokens
        if not rule.constant:
            self._spent_by_book[id(rule.book)] += tokens
        return True


def _claim(match: Match) -> tuple[bool, bool, int, int]:
    """How strong an entry's claim on the budget is."""
    entry = match.rule.entry
    priority = entry.order if entry.priority is None else entry.priority
    return match.sticky, not match.rule.decorators.ignore_on_max_context, priority, entry.order


def _winner(rivals: list[Match], chance: random.Random) -> Match:
    rivals = [rival for rival in rivals if rival.sticky] or rivals
    best = max(rival.score for rival in rivals)
    rivals = [
        rival for rival in rivals if rival.score == best or not rival.rule.entry.group_scoring
    ]
    if overriding := [rival for rival in rivals if rival.rule.entry.group_override]:
        return max(overriding, key=lambda rival: rival.rule.entry.order)
    weights = [min(max(rival.rule.entry.group_weight, 0), 10**9) for rival in rivals]
    return chance.choices(rivals, weights if any(weights) else None)[0]
