"""Permission bits, and how roles and overwrites combine."""

from discord import Permissions

ALL = Permissions.all().value


def bits(*names):
    return Permissions(**dict.fromkeys(names, True)).value


_BASICS = bits(
    "view_channel",
    "send_messages",
    "send_messages_in_threads",
    "create_public_threads",
    "create_private_threads",
    "embed_links",
    "attach_files",
    "read_message_history",
)
EVERYONE = _BASICS | bits("use_application_commands", "connect", "speak", "add_reactions")
BOT = _BASICS | bits("manage_webhooks")  # as the first invite links had it: no Manage Threads
NEED_2FA = bits("manage_webhooks", "manage_threads", "manage_messages")
IN_DMS = bits("add_reactions") | bits(
    "view_channel", "send_messages", "embed_links", "attach_files", "read_message_history"
)


def effective(member, denied, *, in_thread):
    """What a member may do in a channel whose overwrite denies them the given bits."""
    granted = member.permissions
    if granted == ALL:
        return ALL
    granted &= ~denied
    if not granted & bits("view_channel"):
        return 0
    if not granted & bits("send_messages_in_threads" if in_thread else "send_messages"):
        granted &= ~bits("embed_links", "attach_files", "mention_everyone")
    return granted
