"""What players and admins see of spending, and the ceilings that admins set."""

import time
from dataclasses import dataclass
from datetime import date
from typing import Literal

from bot.domain.budgets import (
    UNITS,
    WINDOWS,
    BudgetRules,
    Ceilings,
    Level,
    Payer,
    Spent,
    Window,
    amount_told,
    cost_told,
    money_told,
    period,
)
from bot.domain.realms import Actor
from bot.engine.access import require_admin
from bot.engine.budgets.meter import OperatorTerms, account
from bot.errors import Refusal
from bot.store import audit, spending
from bot.store.db.interface import Database, Reader

MAX_ROLES = 20
MAX_FIGURE = 10**15
DAYS_SHOWN = 30
MEMBERS_SHOWN = 5

Whose = Literal["server", "member"] | int  # a number is a role


@dataclass(frozen=True)
class BudgetStanding:
    ceilings: Ceilings
    spent: dict[Window, Spent]

    def told(self, currency: str) -> list[str]:
        lines = []
        for window, spent in self.spent.items():
            most, money = self.ceilings.of(window, "tokens"), self.ceilings.of(window, "money")
            line = "Today" if window == "daily" else "This month"
            line += f": {spent.tokens:,}{'' if most is None else f' of {most:,}'} tokens"
            if money is not None:
                line += f"; {cost_told(spent, currency)}, of {money_told(money, currency)}"
            elif spent.tokens:
                line += f"; {cost_told(spent, currency)}"
            lines.append(line)
        return lines


@dataclass(frozen=True)
class Overview:
    """The ceilings in force."""

    server: Ceilings
    member: Ceilings
    roles: dict[int, Ceilings]


@dataclass(frozen=True)
class Stats:
    server: BudgetStanding
    days: dict[date, Spent]  # the oldest first, with none left out
    heaviest: dict[int, Spent]  # this month, by user


class Allowances:
    def __init__(self, db: Database, terms: OperatorTerms) -> None:
        self._db = db
        self._terms = terms
        self.currency = terms.currency

    async def usage(self, actor: Actor) -> dict[Level, BudgetStanding]:
        """The actor's and their server's. Only the terminal sees the operator's."""
        async with self._db.read() as tx:
            found = await self._standings(tx, actor)
        return {level: found[level] for level in found if level != "operator"} or found

    async def stats(self, actor: Actor) -> Stats:
        now = time.time()
        days = [period("daily", now - 86_400 * ago) for ago in reversed(range(DAYS_SHOWN))]
        async with self._db.read() as tx:
            await require_admin(tx, actor)
            spent = await spending.since(tx, actor.realm, days[0])
            return Stats(
                (await self._standings(tx, actor))["server"],
                {date.fromisoformat(day): spent.get(day, Spent()) for day in days},
                await spending.heaviest(tx, actor.realm, period("monthly", now), MEMBERS_SHOWN),
            )

    async def set(
        self, actor: Actor, whose: Whose, figures: Ceilings, *, reset: bool = False
    ) -> Overview:
        """Changes the figures that are given, after dropping the old ones if `reset`."""
        async with self._db.write() as tx:
            await require_admin(tx, actor)
            self._check(whose, figures)
            before = await spending.rules(tx, actor.realm)
            rules = _changed(before, whose, figures, reset)
            if rules != before:
                await spending.save_rules(tx, actor.realm, rules)
                await audit.record(tx, actor, "set a budget", self._deed(whose, figures, reset))
        server, user = self._terms.ceilings["server"], self._terms.ceilings["user"]
        roles = {role: rules.for_member(user, [role]) for role in rules.roles}
        return Overview(rules.for_server(server), rules.for_member(user, ()), roles)

    async def _standings(self, tx: Reader, actor: Actor) -> dict[Level, BudgetStanding]:
        now, rules = time.time(), await spending.rules(tx, actor.realm)
        budgets = self._terms.budgets(Payer(actor.realm, actor.user_id), rules, actor.role_ids)
        return {
            budget.level: BudgetStanding(
                budget.ceilings,
                {each: await spending.total(tx, account(budget, each, now)) for each in WINDOWS},
            )
            for budget in reversed(budgets)
        }

    def _deed(self, whose: Whose, figures: Ceilings, reset: bool) -> str:
        name = {"server": "the server", "member": "each member"}.get(str(whose), f"<@&{whose}>")
        return f"{name}: {', '.join(['reset'] * reset + figures.told(self.currency))}"

    def _check(self, whose: Whose, figures: Ceilings) -> None:
        for window, unit in ((window, unit) for window in WINDOWS for unit in UNITS):
            if (figure := figures.of(window, unit)) is None:
                continue
            if not 0 <= figure <= MAX_FIGURE:
                raise Refusal("That figure is below zero or too large. Use reset for no figure.")
            if unit == "money" and not self._terms.priced:
                raise Refusal(
                    "A limit in money cannot hold, since whoever runs the bot has set no prices. "
                    "Set it in tokens instead."
                )
            most = self._terms.ceilings["server"].of(window, unit)
            if whose == "server" and most is not None and figure > most:
                raise Refusal(
                    f"Whoever runs the bot gives each server a {window} limit of "
                    f"{amount_told(most, unit, self.currency)}. You can only lower it."
                )


def _changed(rules: BudgetRules, whose: Whose, figures: Ceilings, reset: bool) -> BudgetRules:
    if isinstance(whose, str):
        return rules.but(**{whose: figures if reset else figures.over(getattr(rules, whose))})
    figures = figures if reset else figures.over(rules.roles.get(whose, Ceilings()))
    roles = {role: each for role, each in (rules.roles | {whose: figures}).items() if each.figures}
    if len(roles) > MAX_ROLES:
        raise Refusal(f"{MAX_ROLES} roles can have an allowance. Reset one of them first.")
    return rules.but(roles=roles)
