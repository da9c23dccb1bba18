"""Uploaded files and pictures."""

import base64
import hashlib
import mimetypes
import re
from urllib.parse import urlsplit

from .errors import valid

SIGNATURE = "ex=7fffffff&is=0&hm=signed"


class Cdn:
    def __init__(self):
        self.files = {}
        self.downloads = []  # the paths asked for
        self.hold = None  # an event that downloads wait for

    def file(self, url):
        """The bytes behind a URL, signed or not, as Discord's own client would find them."""
        return self.files.get(urlsplit(url).path)

    def download(self, path, query):
        """What an outsider gets: an attachment only with its signature."""
        if path.startswith("/attachments/") and "hm" not in query:
            return None
        return self.files.get(path)


def decode_image(uri, field):
    """The bytes and the hash of a picture sent as a data URI."""
    match = re.fullmatch(r"data:image/(?:png|jpeg|gif|webp);base64,(.+)", uri or "")
    valid(match, field, "Invalid image data")
    data = base64.b64decode(match[1])
    return data, hashlib.sha256(data).hexdigest()[:32]


class Attachment:
    def __init__(self, channel, filename, data):
        self._sim = channel.sim
        self.id = self._sim.new_id()
        self.filename = re.sub(r"[^A-Za-z0-9._-]", "", filename.replace(" ", "_")) or "unknown"
        self.data, self.details, self.description = data, {}, None
        self._path = f"/attachments/{channel.id}/{self.id}/{self.filename}"
        self.url = f"{self._sim.cdn_url}{self._path}?{SIGNATURE}"

    def publish(self):
        self._sim.cdn.files[self._path] = self.data
        return self

    def withdraw(self):
        self._sim.cdn.files.pop(self._path, None)

    def payload(self):
        return {
            "id": str(self.id),
            "filename": self.filename,
            "size": len(self.data),
            "url": self.url,
            "proxy_url": self.url,
            "content_type": mimetypes.guess_type(self.filename)[0],
            **self.details,
        }
