"""Servers, their roles and their members."""

from dataclasses import dataclass

from . import permissions
from .channels import Channel
from .ids import timestamp
from .people import Person
from .permissions import bits


@dataclass(eq=False)
class Role:
    id: int
    name: str
    permissions: int
    bot_id: int | None = None  # Discord gives each bot a role of its own name

    @property
    def mention(self):
        return f"<@&{self.id}>"

    def payload(self):
        return {
            "id": str(self.id),
            "name": self.name,
            "permissions": str(self.permissions),
            "position": 0 if self.name == "@everyone" else 1,
            "colors": {"primary_color": 0},
            "mentionable": True,
            "tags": {"bot_id": str(self.bot_id)} if self.bot_id else {},
        }


@dataclass(eq=False)
class Member:
    guild: "Guild"
    user: Person
    nick: str | None
    roles: list

    @property
    def permissions(self):
        granted = self.guild.everyone.permissions
        for role in self.roles:
            granted |= role.permissions
        supreme = granted & bits("administrator") or self.user is self.guild.owner
        return permissions.ALL if supreme else granted

    def payload(self):
        return {
            "user": self.user.payload(),
            "nick": self.nick,
            "roles": [str(role.id) for role in self.roles],
            "joined_at": timestamp(self.guild.id),
            "flags": 0,
            "deaf": False,
            "mute": False,
        }


class Guild:
    def __init__(self, sim, name, shard=(0, 1), installed="bot"):
        self.sim, self.name, self.id = sim, name, sim.new_id.on_shard(*shard)
        self.installed = installed
        self.loading = False  # a new session gets nothing of it until `load`
        self.everyone = Role(self.id, "@everyone", permissions.EVERYONE)
        self.bot_role = bot_role = Role(sim.new_id(), sim.bot.name, permissions.BOT, sim.bot.id)
        self.requires_2fa = False  # of moderators, and the bot's owner has none
        self.blocked_words = []  # by AutoMod, in the titles of threads
        self.roles = {self.id: self.everyone, bot_role.id: bot_role}
        self.members = {sim.bot.id: Member(self, sim.bot, None, [bot_role])}
        self.owner = self.add_member("owner")

    def add_channel(self, name, kind="text", nsfw=False):
        channel = Channel(self, name, kind, nsfw)
        self.dispatch("CHANNEL_CREATE", channel.payload())
        return channel

    def add_role(self, name, **granted):
        role = Role(self.sim.new_id(), name, bits(*(key for key, on in granted.items() if on)))
        self.roles[role.id] = role
        self.dispatch("GUILD_ROLE_CREATE", {"guild_id": str(self.id), "role": role.payload()})
        return role

    async def grant_bot(self, *names):
        self.bot_role.permissions |= bits(*names)
        role = {"guild_id": str(self.id), "role": self.bot_role.payload()}
        self.dispatch("GUILD_ROLE_UPDATE", role)
        await self.sim.gateway.flush()

    def add_member(self, name, nick=None, roles=(), **granted):
        """Add a new person, or one from another server. Permissions come by a role of their own."""
        person = Person(self.sim, name) if isinstance(name, str) else name
        own = [self.add_role(f"{person.name}'s role", **granted)] if granted else []
        self.members[person.id] = Member(self, person, nick, [*roles, *own])
        return person

    def dispatch(self, event, data):
        if self.heard:
            self.sim.gateway.dispatch(event, data, self)

    @property
    def heard(self):
        return self.installed == "bot" and not self.loading

    async def load(self):
        self.loading = False
        self.dispatch("GUILD_CREATE", self.payload() | {"unavailable": False})
        await self.sim.gateway.flush()

    @property
    def channels(self):
        places = self.sim.channels.values()
        return [each for each in places if each.guild is self and not each.parent]

    @property
    def active_threads(self):
        threads = [thread for channel in self.channels for thread in channel.threads]
        return [each for each in threads if not each.archived and each.visible_to(self.sim.bot)]

    def payload(self, in_voice=()):
        listed = {self.sim.bot, *(each.user for each in in_voice)}
        return {
            "id": str(self.id),
            "name": self.name,
            "owner_id": str(self.owner.id),
            "preferred_locale": "en-US",
            "features": [],
            "roles": [role.payload() for role in self.roles.values()],
            "member_count": len(self.members),
            # Without the presence intent Discord sends only the bot and those in voice.
            "members": [self.members[user.id].payload() for user in listed],
            "voice_states": [self.sim.voice.state(each) for each in in_voice],
            "channels": [channel.payload() for channel in self.channels],
            "threads": [thread.payload() for thread in self.active_threads],
        }
