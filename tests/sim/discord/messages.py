"""A message, as the API holds it and as a player sees it."""

import copy
import time
import zlib
from dataclasses import dataclass

from . import limits
from .cdn import Attachment
from .errors import Refused, valid
from .ids import timestamp
from .limits import BUTTON, COMPONENTS_V2, EPHEMERAL, LOADING, SELECTS, TEXT_DISPLAY, walk
from .mentions import pinged

RECIPIENT_ADD, RECIPIENT_REMOVE, THREAD_CREATED, REPLY = 1, 2, 18, 19
FORWARDED = (
    *("type", "content", "embeds", "attachments", "timestamp", "edited_timestamp", "flags"),
    *("mentions", "mention_roles", "sticker_items", "components"),
)


@dataclass(frozen=True)
class Button:
    label: str | None
    emoji: str | None
    custom_id: str | None
    disabled: bool


@dataclass(frozen=True)
class Select:
    custom_id: str
    placeholder: str | None
    options: dict  # label to value
    disabled: bool


class Message:
    def __init__(
        self, channel, *, author=None, webhook=None, interaction=None, reply_to=None, system_type=0
    ):
        self.system_type, self.started_thread = system_type, None
        self.id = channel.sim.new_id()
        self.channel, self.author, self.webhook = channel, author, webhook
        self.interaction, self.reply_to = interaction, reply_to
        self.author_name = webhook.name if webhook else channel.display_name(author)
        self.avatar_url = webhook.avatar_url if webhook else None
        self.webhook_id = webhook.id if webhook else None
        self.content, self.embeds, self.components, self.attachments = "", [], [], []
        self.flags, self.nonce, self.edited_at, self.deleted = 0, None, None, False
        self.versions, self.shown_at, self.pings = [], [], set()
        self.stickers, self.forwarded = [], None
        self.reactions = {}  # the users of each emoji. A server's own is :its_name:
        self.answer = None  # the Answer that edits of this message belong to

    def __repr__(self):
        return f"<{self.author_name}: {self.text!r}>"

    @property
    def ephemeral(self):
        return bool(self.flags & EPHEMERAL)

    @property
    def text(self):
        embedded = [text for embed in self.embeds for _, text, _ in limits.embed_texts(embed)]
        return "\n".join(filter(None, [self.content, *_displayed(self.components), *embedded]))

    @property
    def buttons(self):
        return [
            Button(
                part.get("label"),
                (part.get("emoji") or {}).get("name"),
                part.get("custom_id"),
                part.get("disabled", False),
            )
            for part in walk(self.components)
            if part["type"] == BUTTON
        ]

    @property
    def selects(self):
        return [
            Select(
                part["custom_id"],
                part.get("placeholder"),
                {option["label"]: option["value"] for option in part.get("options", ())},
                part.get("disabled", False),
            )
            for part in walk(self.components)
            if part["type"] in SELECTS
        ]

    def write(self, body, files, flags):
        """Take on the fields that a request gives, or refuse it and change nothing."""
        content = str(body.get("content", self.content) or "").strip()
        embeds = copy.deepcopy(body.get("embeds", self.embeds) or [])
        components = body.get("components", self.components) or []
        attachments = self.attachments
        if "attachments" in body:
            kept = {str(each["id"]) for each in body["attachments"] or ()}
            attachments = [each for each in attachments if str(each.id) in kept]
        uploads = [Attachment(self.channel, *file) for file in files]
        described = {
            str(each["id"]): each.get("description") for each in body.get("attachments") or ()
        }
        for number, upload in enumerate(uploads):
            upload.description = described.get(str(number))
        attachments = attachments + uploads
        if self.author is None or self.author.bot:  # people may pay for higher limits
            limits.check_message(content, embeds, components, attachments, flags)
        mentionable = "\n".join([content, *_displayed(components)])
        if "content" in body or flags & COMPONENTS_V2:
            self.pings |= pinged(self, mentionable, body.get("allowed_mentions"))
        _resolve_images(embeds, attachments)
        for attachment in self.attachments:
            attachment.withdraw()
        self.attachments = [attachment.publish() for attachment in attachments]
        self.content, self.embeds, self.components, self.flags = content, embeds, components, flags
        if self.text and self.versions[-1:] != [self.text]:
            self.versions.append(self.text)
            self.shown_at.append(time.monotonic())

    def edit(self, body, files=()):
        if self.channel.archived and not self.ephemeral:
            raise Refused(400, 50083, "Thread is archived")
        asked = body.get("flags") or 0
        valid(not asked & LOADING, "flags", "Cannot be set.")
        self.write(body, files, self.flags & ~LOADING | asked & COMPONENTS_V2)
        self.edited_at = timestamp(self.channel.sim.new_id())
        if self.channel.parent and not self.ephemeral:
            self.channel.admit_mentioned(self)
        self.announce("MESSAGE_UPDATE")
        if self.answer:
            self.answer.record(self)
        return self

    def remove(self):
        self.deleted = True
        for attachment in self.attachments:
            attachment.withdraw()
        self.announce("MESSAGE_DELETE")
        if self.answer:
            self.answer.record(self)

    def react(self, user, emoji):
        if user in (users := self.reactions.setdefault(emoji, [])):
            return
        users.append(user)
        data, guild = _reaction(user, emoji), self.channel.guild
        data |= {"member": guild.members[user.id].payload()} if guild else {}
        data |= {"message_author_id": str(self.author.id)} if self.author else {}
        self.channel.sim.gateway.dispatch_reaction("MESSAGE_REACTION_ADD", self, data)

    def unreact(self, user, emoji):
        if user not in self.reactions.get(emoji, ()):
            return
        self.reactions[emoji].remove(user)
        if not self.reactions[emoji]:
            del self.reactions[emoji]
        data = _reaction(user, emoji)
        self.channel.sim.gateway.dispatch_reaction("MESSAGE_REACTION_REMOVE", self, data)

    def clear_reactions(self, emoji=None):
        self.reactions = {k: v for k, v in self.reactions.items() if emoji not in (None, k)}
        event = f"MESSAGE_REACTION_REMOVE_{'EMOJI' if emoji else 'ALL'}"
        data = {"emoji": _emoji(emoji)} if emoji else {}
        self.channel.sim.gateway.dispatch_reaction(event, self, data)

    def announce(self, event):
        heard = self.channel.guild is None or self.channel.guild.heard
        if heard and not self.ephemeral and self.channel.visible_to(self.channel.sim.bot):
            self.channel.sim.gateway.dispatch_message(event, self)

    def location(self):
        return {"id": str(self.id), "channel_id": str(self.channel.id), **self.channel.where()}

    def payload(self, *, nested=False):
        sim, guild = self.channel.sim, self.channel.guild
        # Discord leaves out of `attachments` the files that an embed shows.
        shown = {holder[key] for e in self.embeds for holder, key in limits.embed_images(e)}
        payload = self.location() | {
            "type": REPLY if self.reply_to else self.system_type,
            "content": self.content,
            "embeds": self.embeds,
            "components": self.components,
            "attachments": [each.payload() for each in self.attachments if each.url not in shown],
            "flags": self.flags,
            "timestamp": timestamp(self.id),
            "edited_timestamp": self.edited_at,
            "tts": False,
            "pinned": False,
            "mention_everyone": "everyone" in self.pings,
            "mentions": [self._mention(user) for user in sim.users.values() if user in self.pings],
            "mention_roles": [
                str(role.id)
                for role in (guild.roles.values() if guild else ())
                if role in self.pings
            ],
        }
        if self.webhook:
            author = {"id": str(self.webhook_id), "username": self.author_name, "bot": True}
            # Unconfirmed: Discord gives the hash of a picture that it could fetch.
            fetched = self.avatar_url and sim.cdn.file(self.avatar_url) and "a" * 32
            avatar = self.webhook.avatar or fetched or None
            payload["author"] = author | {"discriminator": "0000", "avatar": avatar}
            payload["webhook_id"] = str(self.webhook_id)
            if self.webhook.application_id:
                payload["application_id"] = str(self.webhook.application_id)
        else:
            payload["author"] = self.author.payload()
            if guild:
                payload["member"] = guild.members[self.author.id].payload()
        if self.interaction:
            payload |= {"webhook_id": str(sim.bot.id), "application_id": str(sim.bot.id)}
            payload["interaction_metadata"] = self.interaction.metadata()
        if self.nonce:
            payload["nonce"] = self.nonce
        if self.stickers:
            payload["sticker_items"] = [
                {"id": str(self.id), "name": name, "format_type": 1} for name in self.stickers
            ]
        if thread := self.started_thread:
            payload["message_reference"] = {"channel_id": str(thread.id), **thread.where()}
        if source := self.forwarded:
            reference = source.location() | {"type": 1, "message_id": str(source.id)}
            snapshot = {k: v for k, v in source.payload(nested=True).items() if k in FORWARDED}
            payload["message_reference"] = reference
            payload["message_snapshots"] = [{"message": snapshot}]
        if target := self.reply_to:
            payload["message_reference"] = target.location() | {"message_id": str(target.id)}
            if not nested:
                quoted = None if target.deleted else target.payload(nested=True)
                payload["referenced_message"] = quoted
        return payload

    def _mention(self, user):
        member = self.channel.guild and self.channel.guild.members.get(user.id)
        return user.payload() | ({"member": member.payload()} if member else {})

    def describe(self):
        if self.system_type:
            return f"(A notice of type {self.system_type}, by {self.author_name})"
        notes = [f"[file: {each.filename}]" for each in self.attachments]
        notes += [f"[{' '.join(filter(None, (b.emoji, b.label)))}]" for b in self.buttons]
        notes += [f"[select: {' | '.join(each.options)}]" for each in self.selects]
        notes += [f"({e} from {', '.join(u.name for u in by)})" for e, by in self.reactions.items()]
        private = f" (only {self.interaction.person.name} sees this)" if self.ephemeral else ""
        text = "is thinking..." if self.flags & LOADING else self.text
        return "\n".join(filter(None, [f"{self.author_name}{private}: {text}", " ".join(notes)]))


def _emoji(emoji):
    if emoji.startswith(":"):
        return {"id": str(zlib.crc32(emoji.encode())), "name": emoji.strip(":")}
    return {"id": None, "name": emoji}


def _reaction(user, emoji):
    return {"user_id": str(user.id), "emoji": _emoji(emoji), "burst": False, "type": 0}


def _displayed(components):
    return [part["content"] for part in walk(components) if part["type"] == TEXT_DISPLAY]


def _resolve_images(embeds, attachments):
    urls = {f"attachment://{each.filename}": each.url for each in attachments}
    for embed in embeds:
        for holder, key in limits.embed_images(embed):
            if holder[key].startswith("attachment://"):
                # Discord shows no picture, and raises no error, when the file is missing.
                holder[key] = urls.get(holder[key])
