"""Why a text was blocked. The words at fault are never repeated, so none is shown or logged."""

from bot.domain.safety.filter import NEEDS, Topic
from bot.domain.safety.ratings import missing
from bot.engine.safety.ratings import InForce

_NEVER = "which no setting allows"
_REASONS = {
    Topic.MINORS: f"it puts sexual content together with a minor, {_NEVER}",
    Topic.REAL_PERSON: f"it reads as sexual content about a real person, {_NEVER}",
    Topic.SELF_HARM: f"it reads as encouraging self-harm, {_NEVER}",
    Topic.TERM: "it holds one of this server's blocked terms",
    Topic.EXPLICIT: "it is sexually explicit",
    Topic.SUGGESTIVE: "it has sexual content",
    Topic.GORE: "it has graphic gore",
    Topic.ROMANCE: "it is romantic or sexual, and this server is platonic only (/admin settings)",
}


def reason(topic: Topic, in_force: InForce) -> str:
    if topic is Topic.ROMANCE and not in_force.rules.platonic:
        return "it is romantic, and someone in this scene is presented as a minor"
    if needed := NEEDS.get(topic):
        why = missing(in_force.caps, needed)
        return f"{_REASONS[topic]}. That needs the {needed} rating, but {why}"
    return _REASONS[topic]
