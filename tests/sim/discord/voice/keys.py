"""A person's end-to-end encryption, on Discord's own libdave."""

import dave

from . import mls
from .protocol import DAVE_VERSION

AUDIO = dave.MediaType.audio


class Keys:
    def __init__(self, user, group_id, ssrc):
        self.user, self._group_id, self._ssrc = user, group_id, ssrc
        self._encryptor, self._decryptor = dave.Encryptor(), dave.Decryptor()
        self._encryptor.assign_ssrc_to_codec(ssrc, dave.Codec.opus)
        self._failures = []
        self.start_over()

    def start_over(self):
        failures = self._failures
        self._session = dave.Session(lambda *failure: failures.append(failure))
        self._session.init(DAVE_VERSION, self._group_id, str(self.user.id))
        self._session.set_external_sender(mls.external_sender())
        self.in_group, self.key_package = False, self._session.get_marshalled_key_package()

    def commit_to(self, proposals, user_ids):
        return self._accepted(self._session.process_proposals(proposals, user_ids))

    def take_commit(self, commit):
        self._accepted(self._session.process_commit(commit))

    def take_welcome(self, welcome, user_ids):
        self._accepted(self._session.process_welcome(welcome, user_ids))

    def listen_to(self, user):
        """The keys of the epoch before stay good for a few seconds."""
        self._decryptor.transition_to_key_ratchet(self._session.get_key_ratchet(str(user.id)))

    def execute(self):
        self._encryptor.set_key_ratchet(self._session.get_key_ratchet(str(self.user.id)))

    def encrypt(self, frame):
        """None until the person has been in a group."""
        ready = self._encryptor.has_key_ratchet()
        return self._encryptor.encrypt(AUDIO, self._ssrc, frame) if ready else None

    def decrypt(self, frame):
        return self._decryptor.decrypt(AUDIO, frame)

    def _accepted(self, result):
        refused = result is None or isinstance(result, dave.RejectType)
        assert not refused, f"{self.user}'s libdave refused a key change: {self._failures}"
        return result
