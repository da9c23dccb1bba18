"""Decides which lore a reply gets, by SillyTavern's rules."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bot.domain.chat import estimate_tokens
from bot.domain.lore import Logic, Lorebook
from bot.prompt.lore.entries import Fired, FiredLore, LoreScan, Rule
from bot.prompt.lore.keys import Key, KeyMatcher, KeyTable, ScannedText

MAX_PASSES = 32
FEW_RULES = 50


@dataclass(frozen=True)
class Match:
    """Whether an entry's keys call for it."""

    rule: Rule
    reason: str
    score: int = 0  # key hits, for groups that score
    sticky: bool = False


class Scanner:
    """The text of one scan: the recent messages, and then the lore that has fired."""

    def __init__(self, scan: LoreScan) -> None:
        self._scan = scan
        self._matcher = KeyMatcher(scan.macros)
        self._chats: dict[int, ScannedText] = {}
        self._fields: dict[str, ScannedText] = {}
        self.lore: list[ScannedText] = []

    def chat(self, depth: int) -> ScannedText:
        messages = self._scan.messages
        depth = min(depth, len(messages))
        if depth not in self._chats:
            # Authors' patterns rely on SillyTavern's layout: the newest first, each after \x01.
            latest = reversed(messages[len(messages) - depth :])
            self._chats[depth] = ScannedText("\n".join(f"\x01{text}" for text in latest))
        return self._chats[depth]

    def newest_text_holds(self, rule: Rule, keys: list[Key]) -> bool:
        return bool(self._matcher.found(keys, self.lore[-1:] or [self.chat(rule.scan_depth)]))

    def field(self, name: str) -> ScannedText:
        if name not in self._fields:
            macros = self._scan.macros
            text = self._scan.personas if name == "persona" else macros.fields.get(name, "")
            self._fields[name] = ScannedText(macros.expand(text))
        return self._fields[name]

    def match(self, rule: Rule) -> Match | None:
        found = self._matcher.found
        places = {"": self.chat(rule.scan_depth)}
        places |= {f" in {called}": self.field(name) for name, called in rule.fields}
        passages = [*places.values(), *(self.lore if rule.hears_lore else ())]
        if (
            rule.exclude_keys
            and not rule.decorators.activate
            and found(rule.exclude_keys, passages)
        ):
            return None
        if gates := rule.decorators.unlock:
            return Match(rule, f"unlocked by {' and '.join(gate.written for gate in gates)}")
        if rule.constant:
            return Match(rule, "always on")
        if hits := found(rule.keys, passages):
            extra = self._secondary_score(rule, passages)
            if extra is not None and (
                not rule.additional_keys or found(rule.additional_keys, passages)
            ):
                seen = ((key, at) for at, text in places.items() for key in found(hits, [text]))
                key, where = next(seen, (hits[0], " in other lore"))
                return Match(rule, f'by key "{key.text}"{where}', len(hits) + extra)
        return Match(rule, "close in meaning") if rule.id in self._scan.similar else None

    def _secondary_score(self, rule: Rule, passages: list[ScannedText]) -> int | None:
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


class Selection:
    """Which of the matching entries fire, by groups and chance, and in what order they get room."""

    def __init__(self, scan: LoreScan) -> None:
        self._scan = scan
        self._spent_by_book: Counter[int] = Counter()
        self._taken_groups: set[str] = set()
        self.fired: dict[Rule, FiredLore] = {}
        self.stopped = False

    @property
    def overflowed(self) -> bool:
        return self._spent_by_book.total() > self._scan.budget

    def admit(self, matches: list[Match]) -> list[Rule]:
        """Take what may enter from one pass's matches, and return it."""
        admitted, is_first_pass = [], not self.fired
        for match in sorted(self._one_for_each_group(matches), key=_claim, reverse=True):
            rule = match.rule
            if self.overflowed and not is_first_pass:
                self.stopped = True
                break
            if match.sticky or self._is_lucky(rule):
                text = self._scan.macros.expand(rule.content).strip()
                place = (self._scan, len(self.fired), self._is_past_budget(rule, text))
                self.fired[rule] = rule.fired(text, match.reason, *place)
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

    def _is_past_budget(self, rule: Rule, text: str) -> bool:
        """Editors fill in a small book budget unasked, so it only sends entries to the back."""
        if rule.constant or rule.entry.ignore_budget:
            return False
        spent = self._spent_by_book[id(rule.book)]
        # One that no request could hold is no reason to stop looking for others.
        self._spent_by_book[id(rule.book)] += min(estimate_tokens(text), self._scan.budget // 4)
        return 0 < (rule.book.token_budget or 0) <= spent


def _claim(match: Match) -> tuple[bool, bool, bool, int, int]:
    """How strong an entry's claim on the budget is."""
    entry = match.rule.entry
    priority = entry.order if entry.priority is None else entry.priority
    is_wanted = not match.rule.decorators.ignore_on_max_context
    return entry.ignore_budget, match.sticky, is_wanted, priority, entry.order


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


class LoreIndex:
    """Some lorebooks, prepared once. It keeps no state, so stories can share it."""

    def __init__(self, books: Sequence[Lorebook]) -> None:
        rules = (Rule.of(entry, book) for book in books for entry in book.entries)
        self.rules = list({rule.id: rule for rule in rules if rule.can_fire}.values())
        numbered = list(enumerate(self.rules))
        self._numbers = {rule.id: number for number, rule in numbered}
        self._table = KeyTable(
            (key, number) for number, rule in numbered for key in rule.keys if key.is_literal
        )
        self._always_tried = {number for number, r in numbered if r.constant or r.fields}
        self._unindexed = {
            number: keys
            for number, rule in numbered
            if (keys := [key for key in rule.keys if not key.is_literal])
        }
        self._levels = sorted({rule.entry.delay_until_recursion for rule in self.rules} - {0})
        self.scan_depth = max((rule.scan_depth for rule in self.rules), default=0)
        """How many of the latest messages a scan can use."""
        self.by_meaning = [rule for rule in self.rules if rule.entry.by_meaning and rule.content]
        """The entries that ask to be matched by meaning."""
        self.keyed_tokens = sum(estimate_tokens(r.content) for r in self.rules if not r.constant)
        self.is_light = len(self.rules) <= FEW_RULES and all(r.is_light for r in self.rules)
        """Whether a scan is sure to be over at once."""

    def activate(self, scan: LoreScan) -> Fired:
        timers = {
            rule: fired_at
            for entry_id, fired_at in scan.timers.items()
            if entry_id in self._numbers
            and scan.length < fired_at + (rule := self.rules[self._numbers[entry_id]]).timed_for
        }
        selection = self._run_passes(scan, timers)
        fired = selection.fired
        timers = {rule: scan.length for rule in fired if rule.timed_for} | timers
        in_order = sorted(fired, key=lambda rule: (rule.entry.order, self._numbers[rule.id]))
        return Fired(
            tuple(fired[rule] for rule in in_order if fired[rule].text or "{{" in rule.content),
            {rule.id: fired_at for rule, fired_at in timers.items()},
            selection.stopped,
        )

    def _run_passes(self, scan: LoreScan, timers: dict[Rule, int]) -> Selection:
        scanner, selection = Scanner(scan), Selection(scan)
        matches = [
            Match(rule, "still active from an earlier reply", sticky=True)
            for rule, fired_at in timers.items()
            if scan.length < fired_at + rule.sticky_for and rule.is_due(scan)
        ]
        settled = {self._numbers[rule.id] for rule in timers}  # sticky, or else cooling down
        candidates = self._always_tried | self._mentioned(scanner, scanner.chat(self.scan_depth))
        candidates |= {self._numbers[near] for near in scan.similar if near in self._numbers}
        level, (first_level, *later_levels) = 0, self._levels or [0]
        for _ in range(MAX_PASSES):
            for number in sorted(candidates - settled):
                rule = self.rules[number]
                is_ready = rule.entry.delay_until_recursion <= level and rule.is_due(scan)
                if is_ready and (match := scanner.match(rule)):
                    matches.append(match)
                    settled.add(number)
            sources = [rule.content for rule in selection.admit(matches) if rule.triggers_lore]
            matches = []
            if selection.stopped or not (sources or later_levels):
                break
            if sources:
                scanner.lore.append(ScannedText("\n".join(map(scan.macros.for_scanning, sources))))
                candidates |= self._mentioned(scanner, scanner.lore[-1])
                level = max(level, first_level)
            else:
                level = later_levels.pop(0)
        return selection

    def _mentioned(self, scanner: Scanner, newest: ScannedText) -> set[int]:
        """The entries that may have a primary key in the text added last."""
        return self._table.owners(newest) | {
            number
            for number, keys in self._unindexed.items()
            if scanner.newest_text_holds(self.rules[number], keys)
        }
