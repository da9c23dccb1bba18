"""Decides which lore a reply gets, by SillyTavern's rules."""

from collections.abc import Sequence

from bot.domain.lore import Lorebook
from bot.prompt.lore.index_matching import Match, Scanner
from bot.prompt.lore.index_selection import Selection
from bot.prompt.lore.keys import KeyTable, Passage
from bot.prompt.lore.rules import Rule
from bot.prompt.lore.rules_scan import Fired, LoreScan

MAX_PASSES = 32
FEW_RULES = 50


class LoreIndex:
    """Some lorebooks, prepared once. It keeps no state, so stories can share it."""

    def __init__(self, books: Sequence[Lorebook]) -> None:
        rules = (Rule.of(entry, book) for book in books for entry in book.entries)
        self._rules = list({rule.id: rule for rule in rules if rule.can_fire}.values())
        numbered = list(enumerate(self._rules))
        self._numbers = {rule.id: number for number, rule in numbered}
        self._table = KeyTable(
            (key, number) for number, rule in numbered for key in rule.keys if key.is_literal
        )
        self._constants = {number for number, rule in numbered if rule.constant}
        self._unindexed = {
            number: keys
            for number, rule in numbered
            if (keys := [key for key in rule.keys if not key.is_literal])
        }
        self._levels = sorted({rule.entry.delay_until_recursion for rule in self._rules} - {0})
        self.scan_depth = max((rule.scan_depth for rule in self._rules), default=0)
        """How many of the latest messages a scan can use."""
        self.by_meaning: Sequence[tuple[str, str]] = tuple(
            (rule.id, rule.content)
            for rule in self._rules
            if rule.entry.by_meaning and rule.content
        )
        """The id and text of each entry that asks to be matched by meaning."""
        self.is_light = len(self._rules) <= FEW_RULES and all(r.is_light for r in self._rules)
        """Whether a scan is sure to be over at once."""

    def activate(self, scan: LoreScan) -> Fired:
        timers = {
            rule: fired_at
            for entry_id, fired_at in scan.timers.items()
            if entry_id in self._numbers
            and scan.length < fired_at + (rule := self._rules[self._numbers[entry_id]]).timed_for
        }
        fired = self._run_passes(scan, timers).fired
        timers = {rule: scan.length for rule in fired if rule.timed_for} | timers
        in_order = sorted(fired, key=lambda rule: (rule.entry.order, self._numbers[rule.id]))
        return Fired(
            tuple(fired[rule] for rule in in_order if fired[rule].text),
            {rule.id: fired_at for rule, fired_at in timers.items()},
        )

    def _run_passes(self, scan: LoreScan, timers: dict[Rule, int]) -> Selection:
        scanner, selection = Scanner(scan), Selection(scan)
        matches = [
            Match(rule, "still active from an earlier reply", sticky=True)
            for rule, fired_at in timers.items()
            if scan.length < fired_at + rule.sticky_for and rule.is_due(scan)
        ]
        settled = {self._numbers[rule.id] for rule in timers}  # sticky, or else cooling down
        candidates = self._constants | self._mentioned(scanner, scanner.chat(self.scan_depth))
        candidates |= {self._numbers[near] for near in scan.similar if near in self._numbers}
        level, (first_level, *later_levels) = 0, self._levels or [0]
        for _ in range(MAX_PASSES):
            for number in sorted(candidates - settled):
                rule = self._rules[number]
                is_ready = rule.entry.delay_until_recursion <= level and rule.is_due(scan)
                if is_ready and (match := scanner.match(rule)):
                    matches.append(match)
                    settled.add(number)
            sources = [rule.content for rule in selection.admit(matches) if rule.triggers_lore]
            matches = []
            if selection.overflowed or not (sources or later_levels):
                break
            if sources:
                scanner.lore.append(Passage("\n".join(map(scan.macros.for_scanning, sources))))
                candidates |= self._mentioned(scanner, scanner.lore[-1])
                level = max(level, first_level)
            else:
                level = later_levels.pop(0)
        return selection

    def _mentioned(self, scanner: Scanner, newest: Passage) -> set[int]:
        """The entries that may have a primary key in the text added last."""
        return self._table.owners(newest) | {
            number
            for number, keys in self._unindexed.items()
            if scanner.newest_text_holds(self._rules[number], keys)
        }
