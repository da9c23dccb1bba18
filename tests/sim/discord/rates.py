"""Rate limits and network delay. Discord publishes only the overall figure."""

import math
import re
import time
from dataclasses import dataclass, field

_WEBHOOK = re.compile(r"/webhooks/(\d+)/[^/]+")
_CHANNEL = re.compile(r"/channels/(\d+)/?([a-z-]*)")


@dataclass
class _Window:
    ends_at: float
    used: int = 0


@dataclass
class Rates:
    """Each limit is so many calls in so many seconds, counted from the first of them."""

    delay: float = 0.04
    webhook: tuple = (5, 2)
    channel: tuple = (5, 5)  # for each verb
    overall: tuple = (50, 1)
    hidden: tuple | None = None  # on all webhook calls in a channel and its threads; no headers
    _windows: dict = field(default_factory=dict)

    def admit(self, sim, request):
        """The headers of its answer, and the body of a 429 if it is refused."""
        now, key, limit, hidden = time.monotonic(), None, None, None
        hook = _WEBHOOK.match(request.path)
        if request.path.startswith("/interactions/") or (hook and int(hook[1]) == sim.bot.id):
            return {}, None
        if hook:
            key, limit = ("webhook", hook[1]), self.webhook
            if self.hidden and (webhook := sim.webhooks.get(int(hook[1]))):
                hidden = self._window(("hidden", webhook.channel.id), self.hidden, now)
        elif channel := _CHANNEL.match(request.path):
            key, limit = (f"{request.method}-{channel[2]}", channel[1]), self.channel

        overall = self._window("overall", self.overall, now)
        if overall.used >= self.overall[0]:
            return _refusal(overall, now, "global", {"X-RateLimit-Global": "true"})
        overall.used += 1
        if key is None:
            return {}, None
        window = self._window(key, limit, now)
        full = window.used >= limit[0]
        window.used += not full
        headers = {
            "X-RateLimit-Bucket": key[0],
            "X-RateLimit-Limit": str(limit[0]),
            "X-RateLimit-Remaining": str(limit[0] - window.used),
            "X-RateLimit-Reset": f"{time.time() + window.ends_at - now:.3f}",
            "X-RateLimit-Reset-After": f"{window.ends_at - now:.3f}",
        }
        if full:
            return _refusal(window, now, "user", headers)
        if hidden:
            if hidden.used >= self.hidden[0]:
                return _refusal(hidden, now, "shared", headers)
            hidden.used += 1
        return headers, None

    def _window(self, key, limit, now):
        if key not in self._windows or now >= self._windows[key].ends_at:
            self._windows[key] = _Window(now + limit[1])
        return self._windows[key]


def _refusal(window, now, scope, headers):
    wait = window.ends_at - now
    more = {"Via": "1.1 google", "Retry-After": str(math.ceil(wait)), "X-RateLimit-Scope": scope}
    body = {"message": "You are being rate limited.", "retry_after": round(wait + 0.0005, 3)}
    return headers | more, body | {"global": scope == "global"}
