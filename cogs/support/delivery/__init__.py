"""Showing what characters say in Discord."""

from cogs.support.delivery.courier import Courier
from cogs.support.delivery.live import LiveReply
from cogs.support.delivery.values import Posted, Upload, Voice

__all__ = ["Courier", "LiveReply", "Posted", "Upload", "Voice"]
