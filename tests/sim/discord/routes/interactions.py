"""An interaction's first response."""

from ..errors import known
from ..interactions import REPLY, UPDATE
from ..limits import LOADING
from .table import route


@route("POST", "/interactions/{interaction_id}/{token}/callback", needs_token=False)
def callback(sim, request, interaction_id, token):
    interaction, kind = (
        known(sim.interactions.get(token), 10062, "interaction"),
        request.body["type"],
    )
    interaction.respond(kind, request.body.get("data") or {}, request.files)
    if request.query.get("with_response", "").lower() not in ("1", "true"):
        return None
    summary, resource = {"id": interaction_id, "type": interaction.kind}, {"type": kind}
    if message := interaction.original:
        summary["response_message_id"] = str(message.id)
        summary["response_message_loading"] = bool(message.flags & LOADING)
        summary["response_message_ephemeral"] = message.ephemeral
        if kind in (REPLY, UPDATE):
            resource["message"] = message.payload()
    return {"interaction": summary, "resource": resource}
