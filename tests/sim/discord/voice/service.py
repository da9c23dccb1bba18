"""Who is in which voice channel, as the main gateway tells it."""

import asyncio
import itertools

from .link import Link
from .protocol import Close
from .server import VoiceServer


class Voice:
    def __init__(self, sim):
        self.sim = sim
        self.server = VoiceServer(self)
        self.rooms, self.new_ssrc = {}, itertools.count(1000, 10).__next__
        self.unresponsive = False  # the voice gateway accepts a socket, and says nothing
        self._tasks = []

    def room(self, channel):
        if channel not in self.rooms:
            from .room import Room  # loads libdave and the codecs, which most tests never need

            self.rooms[channel] = Room(self, channel)
        return self.rooms[channel]

    def rooms_in(self, guild):
        return [room for channel, room in self.rooms.items() if channel.guild is guild]

    def members_in(self, guild):
        return [member for room in self.rooms_in(guild) for member in room.members]

    @property
    def links(self):
        return [room.link for room in self.rooms.values() if room.link]

    def state(self, member, *, present=True):
        channel = member.room.channel
        return channel.where() | {
            "channel_id": str(channel.id) if present else None,
            "user_id": str(member.user.id),
            "member": channel.guild.members[member.user.id].payload(),
            "session_id": member.session_id,
            "self_deaf": member.deaf,
            "self_mute": member.mute,
            "suppress": not channel.allows(member.user, "speak"),
            **dict.fromkeys(("deaf", "mute", "self_video"), False),
            "request_to_speak_timestamp": None,
        }

    def announce(self, member, *, present=True):
        state = self.state(member, present=present)
        self.sim.gateway.dispatch_voice_state(member.user, member.room.channel.guild, state)

    async def request(self, session, data):
        """The bot asks to join, move or leave. Discord answers what it refuses with nothing."""
        guild = self.sim.guilds.get(int(data["guild_id"]))
        link = self._link_in(guild)
        if data["channel_id"] is None:
            if link:
                self.remove_bot(link)
            return
        channel = self.sim.channels.get(int(data["channel_id"]))
        if not (channel and channel.kind == "voice" and channel.guild is guild):
            self.sim.refuse("GATEWAY", "/", 404, 10003, "Unknown voice channel")
        elif not channel.allows(self.sim.bot, "view_channel", "connect"):
            self.sim.refuse("GATEWAY", "/", 403, 50013, "Missing Permissions: connect")
        elif link and link.room.channel is channel and link.session is session:
            link.deaf, link.mute = data["self_deaf"], data["self_mute"]
            self.announce(link)
        else:
            await self.server.start()
            self.place_bot(Link(channel.voice, session, data["self_deaf"], data["self_mute"]))

    def place_bot(self, link):
        """Give the bot a new voice session, in place of any that it has in that server."""
        guild = link.room.channel.guild
        if old := self._link_in(guild):
            self._release(old)
        link.room.link = link
        if not (old and old.room is link.room and old.session is link.session):
            self.announce(link)
        server = {"guild_id": str(guild.id), "token": link.token, "endpoint": self.server.endpoint}
        link.session.dispatch("VOICE_SERVER_UPDATE", server)

    def remove_bot(self, link):
        self._release(link)
        self.announce(link, present=False)

    def spawn(self, work):
        self._tasks.append(asyncio.create_task(work))
        return self._tasks[-1]

    async def close(self):
        for task in self._tasks:
            task.cancel()
        results = await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.server.stop()
        for result in results:
            if isinstance(result, Exception):
                raise result

    def _link_in(self, guild):
        return next((room.link for room in self.rooms_in(guild) if room.link), None)

    def _release(self, link):
        link.room.link = None
        link.end()
        self.spawn(self._hang_up(link))

    async def _hang_up(self, link):
        await self.sim.gateway.flush()
        await link.close(Close.DISCONNECTED)
