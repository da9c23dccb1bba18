"""A channel webhook, owned by the bot's application."""

import secrets

from .cdn import decode_image
from .limits import check_webhook_name


class Webhook:
    def __init__(self, channel, body):
        self.sim, self.channel = channel.sim, channel
        self.id, self.token = self.sim.new_id(), secrets.token_urlsafe(51)
        self.application_id = self.sim.bot.id
        self.name = self.avatar = self.avatar_url = None
        self.update(body)
        self.sim.webhooks[self.id] = self

    def update(self, body):
        name = body.get("name", self.name)
        check_webhook_name(name, "name")
        if body.get("avatar"):
            data, self.avatar = decode_image(body["avatar"], "avatar")
            path = f"/avatars/{self.id}/{self.avatar}.png"
            self.sim.cdn.files[path] = data
            self.avatar_url = self.sim.cdn_url + path
        elif "avatar" in body:
            self.avatar = self.avatar_url = None
        self.name = name

    def remove(self):
        del self.sim.webhooks[self.id]

    def payload(self):
        return self.channel.where() | {
            "id": str(self.id),
            "type": 1,
            "token": self.token,
            "name": self.name,
            "avatar": self.avatar,
            "channel_id": str(self.channel.id),
            "application_id": str(self.sim.bot.id),
            "user": self.sim.bot.payload(),
        }
