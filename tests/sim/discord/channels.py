"""Server channels, threads and DMs."""

import time

from . import permissions
from .errors import Refused, possible, sized, valid
from .ids import timestamp
from .messages import RECIPIENT_ADD, RECIPIENT_REMOVE, Message
from .permissions import bits

TYPES = {"text": 0, "dm": 1, "voice": 2, "public_thread": 11, "private_thread": 12, "forum": 15}
REQUIRE_TAG = 1 << 4
MEMBERS_COUNTED = 50


class Place:
    """Anywhere that holds messages."""

    archived = locked = deleted = nsfw = False
    parent = None

    def __init__(self, sim, guild, name, kind, id=None):
        self.sim, self.guild, self.name, self.kind = sim, guild, name, kind
        self.id = id or sim.new_id()
        self.history = []  # deleted and ephemeral messages too
        self.typing_count = self.typing_until = 0
        sim.channels[self.id] = self

    def __repr__(self):
        return f"<{self.kind} {self.name!r}>"

    @property
    def mention(self):
        return f"<#{self.id}>"

    @property
    def bot_is_typing(self):
        return time.monotonic() < self.typing_until

    @property
    def listed(self):
        """What the API holds: `messages`, and Discord's own notices."""
        return [each for each in self.history if not each.deleted and not each.ephemeral]

    @property
    def messages(self):
        return [each for each in self.listed if not each.system_type]

    @property
    def threads(self):
        channels = self.sim.channels.values()
        return [each for each in channels if each.parent is self and not each.deleted]

    @property
    def webhooks(self):
        return [hook for hook in self.sim.webhooks.values() if hook.channel is self]

    def transcript(self):
        return "\n\n".join(each.describe() for each in self.history if not each.deleted)

    def display_name(self, user):
        return (self.guild and self.guild.members[user.id].nick) or user.name

    def where(self):
        return {"guild_id": str(self.guild.id)} if self.guild else {}

    def allows(self, user, *names):
        return self.permissions_of(user) & bits(*names) == bits(*names)

    def visible_to(self, user):
        return not self.deleted and self.allows(user, "view_channel")

    def can_send(self, user):
        if not self.visible_to(user) or (self.locked and not self.allows(user, "manage_threads")):
            return False
        return self.allows(user, "send_messages_in_threads" if self.parent else "send_messages")

    def require(self, *names):
        """Refuse the bot unless it can see this place and has the named permissions."""
        if not self.visible_to(self.sim.bot):
            raise Refused(403, 50001, "Missing Access")
        if not self.allows(self.sim.bot, *names):
            raise Refused(403, 50013, "Missing Permissions")
        if self.guild and self.guild.requires_2fa and bits(*names) & permissions.NEED_2FA:
            raise Refused(403, 60003, "Two factor is required for this operation")

    def publish(self, message):
        self.history.append(message)
        message.announce("MESSAGE_CREATE")
        return message

    def payload(self):
        last = next((str(each.id) for each in reversed(self.history) if not each.ephemeral), None)
        return self.where() | {
            "id": str(self.id),
            "type": TYPES[self.kind],
            "last_message_id": last,
        }


class DirectMessages(Place):
    def __init__(self, person):
        super().__init__(person.sim, None, person.name, "dm")
        self.person = person

    def permissions_of(self, user):
        return permissions.IN_DMS if user in (self.person, self.sim.bot) else 0

    def payload(self):
        return super().payload() | {"recipients": [self.person.payload()]}


class Channel(Place):
    def __init__(self, guild, name, kind, nsfw):
        super().__init__(guild.sim, guild, name, kind)
        self.nsfw = nsfw
        self.denied = {}  # user id to permission bits
        self.tags, self.requires_tag = [], False

    @property
    def voice(self):
        possible(self.kind == "voice", f"{self} is not a voice channel")
        return self.sim.voice.room(self)

    def permissions_of(self, user, *, in_thread=False):
        absent = user is self.sim.bot and self.guild.installed != "bot"
        if absent or user.id not in self.guild.members:
            return 0
        member, denied = self.guild.members[user.id], self.denied.get(user.id, 0)
        return permissions.effective(member, denied, in_thread=in_thread)

    async def deny(self, user, *names):
        await self._overwrite(user, self.denied.get(user.id, 0) | bits(*names))

    async def deny_bot(self, *names):
        await self.deny(self.sim.bot, *names)

    async def allow_bot(self, *names):
        """Lift what `deny_bot` denied."""
        await self._overwrite(self.sim.bot, self.denied.get(self.sim.bot.id, 0) & ~bits(*names))

    async def _overwrite(self, user, denied):
        hidden = not self.visible_to(self.sim.bot)
        self.denied[user.id] = denied
        self.guild.dispatch("CHANNEL_UPDATE", self.payload())
        if hidden and self.visible_to(self.sim.bot):
            threads = [each.payload() for each in self.guild.active_threads if each.parent is self]
            synced = {"channel_ids": [str(self.id)], "threads": threads, "members": []}
            self.guild.dispatch("THREAD_LIST_SYNC", self.where() | synced)
        await self.sim.gateway.flush()

    async def require_tag(self, *names, moderated=()):
        """Has a forum refuse a post with no tag. Only moderators may apply the `moderated`."""
        self.requires_tag = True
        self.tags = [
            {"id": str(self.sim.new_id()), "name": name, "moderated": name in moderated}
            for name in names
        ]
        self.guild.dispatch("CHANNEL_UPDATE", self.payload())
        await self.sim.gateway.flush()

    def delete_webhooks(self):
        for webhook in self.webhooks:
            webhook.remove()

    def payload(self):
        return super().payload() | {
            "name": self.name,
            "position": 0,
            "parent_id": None,
            "nsfw": self.nsfw,
            "flags": REQUIRE_TAG if self.requires_tag else 0,
            "available_tags": [tag | {"emoji_id": None, "emoji_name": None} for tag in self.tags],
            "permission_overwrites": [
                {"id": str(user_id), "type": 1, "allow": "0", "deny": str(denied)}
                for user_id, denied in self.denied.items()
            ],
            **({"bitrate": 64000, "user_limit": 0} if self.kind == "voice" else {}),
        }


def check_thread(body):
    sized((body.get("name") or "").strip(), "name", 100, 1)
    minutes = body.get("auto_archive_duration") or 1440
    valid(minutes in (60, 1440, 4320, 10080), "auto_archive_duration", "Not a valid duration.")


class Thread(Place):
    def __init__(self, parent, owner, body, *, private=False, id=None):
        check_thread(body)
        kind = "private_thread" if private else "public_thread"
        super().__init__(parent.sim, parent.guild, body["name"].strip(), kind, id)
        self.parent, self.owner, self.private, self.nsfw = parent, owner, private, parent.nsfw
        self.auto_archive_duration = body.get("auto_archive_duration") or 1440
        self.invitable = body.get("invitable", True)
        self.tag_ids = [str(each) for each in body.get("applied_tags") or ()]
        self.members = [owner]
        self._announce("THREAD_CREATE", newly_created=True)

    @property
    def tags(self):
        return [tag["name"] for tag in self.parent.tags if tag["id"] in self.tag_ids]

    def permissions_of(self, user):
        return self.parent.permissions_of(user, in_thread=True)

    def visible_to(self, user):
        admitted = not self.private or user in self.members or self.allows(user, "manage_threads")
        return admitted and super().visible_to(user)

    def join(self, user):
        if user in self.members:
            return
        self.members.append(user)
        if user is self.sim.bot:
            self._announce("THREAD_CREATE")

    def may_add(self, adder, user):
        if not self.parent.visible_to(user):
            return False
        if not self.private or self.invitable or user in self.members:
            return True
        exempt = adder is self.owner and "add" in self.sim.thread_creators_may
        return exempt or any(each and self.moderated_by(each) for each in (adder, user))

    def moderated_by(self, user):
        lacks_2fa = user is self.sim.bot and self.guild.requires_2fa
        return self.allows(user, "manage_threads") and not lacks_2fa

    def add(self, adder, user):
        if user not in self.members:
            self.join(user)
            if adder is not user:
                self._note(RECIPIENT_ADD, adder, user)

    def expel(self, remover, user):
        if user in self.members:
            self.members.remove(user)
            if remover is not user:
                self._note(RECIPIENT_REMOVE, remover, user)

    def _note(self, system_type, author, user):
        notice = Message(self, author=author, system_type=system_type)
        notice.pings = {user}
        super().publish(notice)

    def admit_mentioned(self, message):
        """Discord does not promise a notice for these, so there is none."""
        for user in self.sim.users.values():
            roles = self.guild.members[user.id].roles if user.id in self.guild.members else ()
            if message.pings & {user, *roles} and self.may_add(message.author, user):
                self.join(user)

    def publish(self, message):
        if not message.ephemeral:
            if self.archived and not self.locked:
                self.update(archived=False)
            if message.author:
                self.join(message.author)
            self.admit_mentioned(message)
        return super().publish(message)

    def update(self, **changes):
        vars(self).update(changes)
        self._announce("THREAD_UPDATE")

    def remove(self):
        self._announce("THREAD_DELETE")
        self.deleted = True

    async def archive(self):
        self.update(archived=True)
        await self.sim.gateway.flush()

    async def lock(self):
        self.update(locked=True)
        await self.sim.gateway.flush()

    async def delete(self):
        self.remove()
        await self.sim.gateway.flush()

    def _announce(self, event, **extra):
        if self.visible_to(self.sim.bot):
            self.guild.dispatch(event, self.payload() | extra)

    def member_payload(self, user):
        joined = {"join_timestamp": timestamp(self.id), "flags": 0}
        return {"id": str(self.id), "user_id": str(user.id), **joined}

    def payload(self):
        bot = self.sim.bot
        return super().payload() | {
            "name": self.name,
            "parent_id": str(self.parent.id),
            "owner_id": str(self.owner.id),
            "message_count": len(self.messages),
            "member_count": min(len(self.members), MEMBERS_COUNTED),
            "applied_tags": self.tag_ids,
            "thread_metadata": {
                "archived": self.archived,
                "locked": self.locked,
                "invitable": self.invitable,
                "auto_archive_duration": self.auto_archive_duration,
                "archive_timestamp": timestamp(self.id),
                "create_timestamp": timestamp(self.id),
            },
            **({"member": self.member_payload(bot)} if bot in self.members else {}),
        }
