"""The call in one voice channel, and the levers that a test pulls on it."""

import time

from ..errors import possible
from . import mls, rtp
from .caller import Caller
from .group import Group
from .link import Link
from .protocol import DAVE_VERSION, NO_DAVE, Close, Op

DAVE_MARKER = b"\xfa\xfa"


class Room:
    def __init__(self, voice, channel):
        self.voice, self.sim, self.channel = voice, voice.sim, channel
        self.callers, self.link, self.group = [], None, Group(self)
        self.dave_version = DAVE_VERSION
        self.unencrypted_frames = self.resumes = 0

    @property
    def members(self):
        """The callers and the bot, in their order of arrival."""
        return sorted(filter(None, [*self.callers, self.link]), key=lambda each: each.ssrc)

    @property
    def bot_present(self):
        return self.link is not None

    @property
    def epoch(self):
        return self.group.epoch

    async def secured(self, timeout=60):
        await self.sim.until(self._is_secured, timeout, "the bot to share the call's keys")

    async def rekey(self, *, garbled=False):
        """The first caller comes back with new keys. A `garbled` commit makes the bot recover."""
        await self.secured()
        assert self.callers, "There are no keys to change until somebody joins the bot"
        self.link.garble_next_commit = garbled
        self.callers[0].keys.start_over()
        self.group.stir()
        await self.secured()

    async def drop_socket(self, code=Close.CRASHED):
        link = self._bot()
        if code in (Close.SESSION_INVALID, Close.TIMED_OUT):
            link.end()
        await link.close(code)

    async def downgrade(self):
        """Turn end-to-end encryption off, as for a client that lacks it."""
        await self.secured()
        assert self.callers, "There is no encryption to end until somebody joins the bot"
        await self.link.downgrade(self.group.new_transition())

    async def upgrade(self):
        self.dave_version = DAVE_VERSION
        for caller in self.callers:
            caller.keys.start_over()
        self._bot().start_over()
        self.group.stir()
        await self.secured()

    async def move_server(self):
        await self._settled()
        for caller in self.callers:
            caller.keys.start_over()
        await self._reconnect_bot(self)

    async def move_bot(self, channel):
        await self._reconnect_bot(channel.voice)

    async def kick_bot(self):
        self.voice.remove_bot(self._bot())
        await self.sim.gateway.flush()

    async def admit(self, person):
        allowed = self.channel.allows(person, "view_channel", "connect")
        possible(allowed, f"{person} cannot connect to {self.channel}")
        for earlier in self.voice.members_in(self.channel.guild):
            if earlier.user is person:
                earlier.room._remove(earlier)
        caller = Caller(self, person)
        self.callers.append(caller)
        self.tell_bot(Op.CLIENTS_CONNECT, {"user_ids": [str(person.id)]})
        self.group.stir()
        self.voice.announce(caller)
        await self._settled()
        return caller

    async def dismiss(self, caller):
        possible(caller in self.callers, f"{caller.user} has already left")
        self._remove(caller)
        self.voice.announce(caller, present=False)
        await self._settled()

    def tell_bot(self, op, data):
        if self.link and self.link.connected:
            self.link.send(op, data)

    def greet_bot(self):
        self.tell_bot(Op.EXTERNAL_SENDER, mls.external_sender())
        if self.callers:
            user_ids = [str(caller.user.id) for caller in self.callers]
            self.tell_bot(Op.CLIENTS_CONNECT, {"user_ids": user_ids})
        for caller in self.callers:
            if caller.has_spoken:
                caller.introduce()

    def send_to_bot(self, packet):
        link = self.link
        if link and link.connected and not link.deaf:
            self.voice.server.udp.sendto(packet.sealed(link.key), link.address)

    def hear_bot(self, datagram):
        arrived, link = time.monotonic(), self.link
        frame = rtp.opened(datagram, link.key)
        if frame is None or not (link.connected and link.introduced) or link.mute:
            return
        if not self.channel.allows(link.user, "speak"):
            self.sim.refuse("VOICE", "/", 403, 50013, "Missing Permissions: speak")
        elif frame == rtp.SILENCE or frame.endswith(DAVE_MARKER):
            self._play(frame, arrived)
        else:
            self.unencrypted_frames += 1
            if self.dave_version == NO_DAVE:
                for caller in self.callers:
                    caller.take(frame, arrived)
        self.sim.changed()

    def _play(self, frame, arrived):
        silent = frame == rtp.SILENCE
        sounds = {each: frame if silent else each.keys.decrypt(frame) for each in self.callers}
        for caller, sound in sounds.items():
            if sound:
                caller.take(sound, arrived)
            # Nobody can read what was sent for the epoch before they came.
            elif caller.has_decrypted or not any(sounds.values()):
                caller.undecryptable += 1

    def _is_secured(self):
        link = self.link
        if not (
            self.dave_version and self.group.idle and link and link.connected and link.socket.open
        ):
            return False
        return link.in_group if self.callers else bool(link.key_package)

    def _bot(self):
        assert self.link, f"The bot is not in {self.channel}"
        return self.link

    def _remove(self, caller):
        self.callers.remove(caller)
        self.tell_bot(Op.CLIENT_DISCONNECT, {"user_id": str(caller.user.id)})
        self.group.stir()

    async def _reconnect_bot(self, room):
        old = self._bot()
        self.voice.place_bot(Link(room, old.session, old.deaf, old.mute))
        await self.sim.gateway.flush()

    async def _settled(self):
        await self.sim.gateway.flush()
        await self.sim.until(lambda: self.group.idle, what="a key change to finish")
