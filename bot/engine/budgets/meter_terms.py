"""The operator's terms: prices, ceilings and who is served."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from bot.domain.budgets import UNITS, WINDOWS, Ceilings, Level, Price, Rules, millionths
from bot.domain.budgets_metering import Payer
from bot.domain.realms import TERMINAL, Realm
from bot.errors import LimitReached, SetupError
from bot.settings import Settings, variable_name
from bot.store.spending import EVERYONE, OPERATOR

DEFAULTS: dict[Level, Ceilings] = {
    "operator": Ceilings(daily_tokens=20_000_000, monthly_tokens=200_000_000),
    "server": Ceilings(daily_tokens=10_000_000, monthly_tokens=100_000_000),
    "user": Ceilings(daily_tokens=3_000_000, monthly_tokens=40_000_000),
}


@dataclass(frozen=True)
class Budget:
    level: Level
    realm: str
    user_id: int
    ceilings: Ceilings


class Terms:
    def __init__(self, settings: Settings) -> None:
        self.currency = settings.currency
        self.ceilings = {level: _ceilings(settings, level) for level in DEFAULTS}
        self._allowed = settings.allowed_servers
        self._prices = {
            model: Price(millionths(read), millionths(written))
            for model, (read, written) in settings.model_prices.items()
        }
        self._price = _usual_price(settings)
        self.priced = self._price is not None
        for level, ceilings in self.ceilings.items():
            for name in ceilings.figures:
                if name.endswith("money") and not self.priced:
                    raise SetupError(
                        f"{variable_name(f'{level}_{name}')} cannot hold without prices. "
                        "Set GREENROOM_PRICE_INPUT and GREENROOM_PRICE_OUTPUT."
                    )

    def price(self, model: str) -> Price | None:
        return self._prices.get(model, self._price)

    def require_served(self, realm: Realm | None) -> None:
        if not self._allowed or realm is None or realm == TERMINAL:
            return
        kind, _, number = realm.partition(":")
        if kind not in self._allowed and not (kind == "server" and number in self._allowed):
            where = f"this server ({number})" if kind == "server" else "DMs"
            raise LimitReached(
                f"This bot plays only where its operator allows, and that leaves out {where}. "
                "Whoever runs it can change GREENROOM_ALLOWED_SERVERS.",
                math.inf,
            )

    def budgets(self, payer: Payer, rules: Rules, role_ids: Iterable[int]) -> list[Budget]:
        """All that a call counts against, the widest first. The terminal is the operator's own."""
        found = [Budget("operator", OPERATOR, EVERYONE, self.ceilings["operator"])]
        if payer.realm and payer.realm != TERMINAL:
            ceilings = rules.for_server(self.ceilings["server"])
            found.append(Budget("server", payer.realm, EVERYONE, ceilings))
            if payer.user_id:
                ceilings = rules.for_member(self.ceilings["user"], role_ids)
                found.append(Budget("user", payer.realm, payer.user_id, ceilings))
        return found


def _usual_price(settings: Settings) -> Price | None:
    read, written = settings.price_input, settings.price_output
    if read is None and written is None:
        return None
    if read is None or written is None:
        raise SetupError("Set both GREENROOM_PRICE_INPUT and GREENROOM_PRICE_OUTPUT, or neither.")
    return Price(millionths(read), millionths(written))


def _ceilings(settings: Settings, level: Level) -> Ceilings:
    ceilings = Ceilings() if settings.uses_embedded_model else DEFAULTS[level]
    for name in (f"{window}_{unit}" for window in WINDOWS for unit in UNITS):
        figure = getattr(settings, f"{level}_{name}")
        if figure == "none":
            ceilings = ceilings.but(**{name: None})
        elif figure is not None:
            ceilings = ceilings.but(**{name: millionths(figure) if "money" in name else figure})
    return ceilings
