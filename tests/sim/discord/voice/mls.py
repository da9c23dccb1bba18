"""The little of MLS (RFC 9420) that the server needs. It never holds the group's keys."""

import io
import struct

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

MLS_10, PUBLIC_MESSAGE, BASIC_CREDENTIAL = 1, 1, 1
EXTERNAL_SENDER, PROPOSAL, ADD, REMOVE = 2, 2, 1, 3
APPEND = b"\0"  # DAVE's other operation revokes proposals

_KEY = ec.generate_private_key(ec.SECP256R1())


def _vector(data):
    if len(data) < 1 << 6:
        return bytes([len(data)]) + data
    if len(data) < 1 << 14:
        return (1 << 14 | len(data)).to_bytes(2) + data
    return (2 << 30 | len(data)).to_bytes(4) + data


def external_sender():
    point = _KEY.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    return _vector(point) + BASIC_CREDENTIAL.to_bytes(2) + _vector(b"\0")


def proposals(group_id, epoch, removed_leaves, key_package):
    changes = [struct.pack(">HI", REMOVE, leaf) for leaf in removed_leaves]
    changes += [ADD.to_bytes(2) + key_package] if key_package else []
    return APPEND + _vector(b"".join(_signed(group_id, epoch, change) for change in changes))


def _signed(group_id, epoch, proposal):
    content = b"".join(
        [
            struct.pack(">HH", MLS_10, PUBLIC_MESSAGE),
            _vector(group_id.to_bytes(8)),
            struct.pack(">QBI", epoch, EXTERNAL_SENDER, 0),
            _vector(b""),  # authenticated data
            bytes([PROPOSAL]),
            proposal,
        ]
    )
    labelled = _vector(b"MLS 1.0 FramedContentTBS") + _vector(content)
    return content + _vector(_KEY.sign(labelled, ec.ECDSA(hashes.SHA256())))


def split_commit(data):
    """A member sends its commit and any welcome with nothing to mark where one ends."""
    reader = io.BytesIO(data)

    def skip(fixed_bytes, vectors):
        reader.read(fixed_bytes)
        for _ in range(vectors):
            first = reader.read(1)[0]
            rest = reader.read((1 << (first >> 6)) - 1)
            reader.read(int.from_bytes(bytes([first & 0x3F]) + rest))

    skip(4, 1)  # version and wire format; group id
    skip(13, 1)  # epoch and sender; authenticated data
    skip(1, 1)  # content type; proposals
    if reader.read(1) == b"\1":  # an update path
        skip(0, 2)  # the leaf's two keys
        skip(2, 6)  # credential type; identity and five lists of capabilities
        skip(1, 4)  # source; parent hash, extensions, signature and the path's nodes
    skip(0, 3)  # signature, confirmation tag and membership tag
    return data[: reader.tell()], data[reader.tell() :]
