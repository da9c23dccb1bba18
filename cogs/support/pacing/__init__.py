"""Deciding when each request to Discord is sent."""

from cogs.support.pacing.routes import Route, channel_route, edit_route, webhook_route
from cogs.support.pacing.scheduler import Scheduler, Urgency
from cogs.support.pacing.sessions import InDoubt, pacing_trace, webhook_request, webhook_session

__all__ = [
    "InDoubt",
    "Route",
    "Scheduler",
    "Urgency",
    "channel_route",
    "edit_route",
    "pacing_trace",
    "webhook_request",
    "webhook_route",
    "webhook_session",
]
