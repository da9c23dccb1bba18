"""Users, and what a person can do in Discord's client."""

import base64

from . import commands
from .channels import DirectMessages, Thread
from .errors import possible
from .interactions import AUTOCOMPLETE, COMMAND, COMPONENT, MODAL_SUBMIT, Interaction
from .limits import BUTTON, STRING_SELECT
from .messages import Message

IS_VOICE_MESSAGE = 1 << 13


class User:
    bot = False

    def __init__(self, sim, name, id=None):
        self.sim, self.name, self.id = sim, name, id or sim.new_id()
        self.mention = f"<@{self.id}>"
        sim.users[self.id] = self

    def __repr__(self):
        return f"<@{self.name}>"

    def payload(self):
        names = {"username": self.name, "global_name": None, "discriminator": "0"}
        return {"id": str(self.id), "avatar": None, "bot": self.bot, **names}


class Bot(User):
    bot = True


class Person(User):
    def __init__(self, sim, name):
        super().__init__(sim, name)
        self.dm = DirectMessages(self)

    async def say(self, channel, text, attachments=(), reply_to=None, stickers=(), forward=None):
        possible(channel.can_send(self) and channel.kind != "forum", f"{self} cannot post there")
        message = Message(channel, author=self, reply_to=reply_to)
        message.stickers, message.forwarded = list(stickers), forward
        message.write({"content": text}, attachments, 0)
        channel.publish(message)
        await self.sim.gateway.flush()
        return message

    async def send_voice_message(self, channel, data, seconds):
        """As on Discord, nothing checks that `data` is sound, or that it lasts `seconds`."""
        possible(channel.can_send(self) and channel.kind != "forum", f"{self} cannot post there")
        message = Message(channel, author=self)
        message.write({}, [("voice-message.ogg", data)], IS_VOICE_MESSAGE)
        message.attachments[0].details = {
            "content_type": "audio/ogg",
            "duration_secs": seconds,
            "waveform": base64.b64encode(data[-256:]).decode(),
        }
        channel.publish(message)
        await self.sim.gateway.flush()
        return message

    async def join_voice(self, channel):
        return await channel.voice.admit(self)

    async def start_typing(self, channel):
        self.sim.gateway.dispatch_typing(self, channel)
        await self.sim.gateway.flush()

    async def react(self, message, emoji):
        needed = ["read_message_history", *["add_reactions"] * (emoji not in message.reactions)]
        there = not (message.deleted or message.ephemeral) and message.channel.visible_to(self)
        possible(there and message.channel.allows(self, *needed), f"{self} cannot react to that")
        message.react(self, emoji)
        await self.sim.gateway.flush()

    async def unreact(self, message, emoji):
        message.unreact(self, emoji)
        await self.sim.gateway.flush()

    async def clear_reactions(self, message, emoji=None):
        possible(message.channel.allows(self, "manage_messages"), f"{self} cannot clear those")
        message.clear_reactions(emoji)
        await self.sim.gateway.flush()

    async def edit(self, message, text, *, remove_files=False):
        possible(message.author is self and not message.deleted, f"{self} cannot edit {message}")
        possible(not message.flags & IS_VOICE_MESSAGE, "A voice message cannot be edited")
        possible(not message.channel.archived, "The thread is archived")
        message.edit({"content": text} | ({"attachments": []} if remove_files else {}))
        await self.sim.gateway.flush()

    async def delete(self, message):
        allowed = message.author is self or message.channel.allows(self, "manage_messages")
        possible(allowed and not message.deleted, f"{self} cannot delete {message}")
        message.remove()
        await self.sim.gateway.flush()

    async def purge(self, *messages):
        """A bulk deletion, which comes as one event."""
        channel = messages[0].channel
        possible(channel.allows(self, "manage_messages"), f"{self} cannot delete in bulk")
        for message in messages:
            message.deleted = True
        ids = {"ids": [str(each.id) for each in messages], "channel_id": str(channel.id)}
        channel.guild.dispatch("MESSAGE_DELETE_BULK", ids | channel.where())
        await self.sim.gateway.flush()

    async def create_thread(self, channel, name, private=False):
        possible(channel.kind in ("text", "forum"), f"{channel} holds no threads")
        thread = Thread(channel, self, {"name": name}, private=private)
        await self.sim.gateway.flush()
        return thread

    async def add_to_thread(self, thread, user):
        """A moderator may add themselves, which leaves no notice."""
        possible(thread.can_send(self) and thread.may_add(self, user), f"{self} cannot add {user}")
        possible(not thread.archived, "The thread is archived")
        thread.add(self, user)
        await self.sim.gateway.flush()

    async def remove_from_thread(self, thread, user):
        """Anyone may leave, which leaves no notice."""
        possible(user is self or thread.moderated_by(self), f"{self} cannot remove {user}")
        thread.expel(self, user)
        await self.sim.gateway.flush()

    def leave_server(self, guild):
        """Only a bot with the members intent would be told."""
        del guild.members[self.id]

    async def command(self, channel, command, /, *, force=False, **options):
        data = commands.slash(self, channel, command, options, force=force)
        return await Interaction(self, channel, COMMAND, data).run()

    async def autocomplete(self, channel, command, option, typed, /, *, force=False, **options):
        options |= {option: typed}
        data = commands.slash(self, channel, command, options, force=force, focused=option)
        answer = await Interaction(self, channel, AUTOCOMPLETE, data).run()
        return [(choice["name"], choice["value"]) for choice in answer.choices]

    async def menu(self, message, name, *, force=False):
        self._look_at(message)
        data = commands.message_menu(self, message, name, force=force)
        return await Interaction(self, message.channel, COMMAND, data).run()

    async def click(self, message, label):
        found = [each for each in message.buttons if label in (each.label, each.emoji)]
        possible(found, f"No button {label!r} on:\n{message.describe()}")
        return await self._use(message, found[0], {"component_type": BUTTON})

    async def choose(self, message, *labels):
        found = [each for each in message.selects if set(labels) <= set(each.options)]
        possible(found, f"No select offers {labels} on:\n{message.describe()}")
        values = [found[0].options[label] for label in labels]
        data = {"component_type": STRING_SELECT, "values": values}
        return await self._use(message, found[0], data)

    async def submit(self, modal, values=None):
        possible(modal and modal.opener.person is self, f"{self} was shown no such modal")
        opener, data = modal.opener, modal.submission(values or {})
        return await Interaction(self, opener.channel, MODAL_SUBMIT, data, opener.source).run()

    async def _use(self, message, control, data):
        self._look_at(message)
        possible(control.custom_id and not control.disabled, f"{control} does nothing")
        data |= {"custom_id": control.custom_id}
        return await Interaction(self, message.channel, COMPONENT, data, message).run()

    def _look_at(self, message):
        hidden = message.deleted or (message.ephemeral and message.interaction.person is not self)
        possible(message.channel.visible_to(self) and not hidden, f"{self} cannot see {message}")
