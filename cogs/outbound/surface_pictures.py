"""How a picture turn looks in its thread."""

from bot.domain.images import Drawing
from bot.domain.turns import Turn
from cogs.outbound.channels_values import Upload
from cogs.ui.text import clip, plain

ALT_LENGTH = 1024


def caption(turn: Turn, drawing: Drawing) -> str:
    lines = (f"🖼️ {turn.text}", drawing.caveat)
    return "\n".join(f"-# {clip(plain(' '.join(line.split())), 900)}" for line in lines if line)


def upload(turn: Turn, drawing: Drawing) -> Upload:
    return Upload("picture.jpg", drawing.jpeg, clip(turn.text, ALT_LENGTH))
