"""The REST routes. Importing a module adds its routes to the table."""

from . import application, channels, interactions, reactions, threads, webhooks  # noqa: F401
from .table import find_route

__all__ = ["find_route"]
