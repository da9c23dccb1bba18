"""The permissions that the bot asks for, and the words for those it lacks."""

from collections.abc import Sequence

import discord

# Each by its name in discord.py, then by its name in Discord's settings.
NEEDED = {
    "view_channel": "View Channel",
    "send_messages": "Send Messages",
    "send_messages_in_threads": "Send Messages in Threads",
    "create_public_threads": "Create Public Threads",
    "create_private_threads": "Create Private Threads",
    "embed_links": "Embed Links",
    "attach_files": "Attach Files",
    "read_message_history": "Read Message History",
    "manage_webhooks": "Manage Webhooks",
}
FOR_CALLS = ("connect", "speak")
# To close a private thread to others' invitations, and to delete a thread that failed to open.
FOR_THREADS = ("manage_threads",)
_NAMES = {**NEEDED, "read_messages": "View Channel", "manage_guild": "Manage Server"}


def invite_url(application_id: int) -> str:
    permissions = discord.Permissions(**dict.fromkeys([*NEEDED, *FOR_CALLS, *FOR_THREADS], True))
    return discord.utils.oauth_url(application_id, permissions=permissions)


def permission_name(flag: str) -> str:
    return _NAMES.get(flag) or flag.replace("_", " ").title()


def missing_permissions(permissions: discord.Permissions, *needed: str) -> list[str]:
    """Those of `needed` (or, given none, of all that a written story needs) that are lacking."""
    if permissions.administrator:
        return []
    return [permission_name(flag) for flag in needed or NEEDED if not getattr(permissions, flag)]


def permission_remedy(missing: Sequence[str]) -> str:
    if not missing:
        return "Discord would not let me do that here. A server admin can check my permissions."
    *others, last = missing
    names = f"{', '.join(others)} and {last} permissions" if others else f"{last} permission"
    return (
        f"I need the {names} here. "
        "A server admin can allow that for my role, under Edit Channel, Permissions."
    )


def require_thread_posting(interaction: discord.Interaction) -> None:
    """For a command whose result is shown in the thread: says now if it cannot be."""
    in_thread = isinstance(interaction.channel, discord.Thread)
    if in_thread and missing_permissions(interaction.app_permissions, "send_messages_in_threads"):
        raise discord.app_commands.BotMissingPermissions(["send_messages_in_threads"])
