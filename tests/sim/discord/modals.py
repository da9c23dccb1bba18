"""A form that the bot has opened, and the filling in of it."""

from .commands import ATTACHMENT, CHANNEL, MENTIONABLE, ROLE, USER, resolve
from .errors import possible
from .limits import FILE_UPLOAD, LABEL, ROW, STRING_SELECT, TEXT_INPUT, check_modal

RESOLVED_AS = {5: USER, 6: ROLE, 7: MENTIONABLE, 8: CHANNEL, FILE_UPLOAD: ATTACHMENT}


class Modal:
    def __init__(self, opener, data):
        check_modal(data)
        self.opener, self.title, self.custom_id = opener, data["title"], data["custom_id"]
        self._inputs = []  # (label, wrapper type, component)
        for part in data["components"]:
            if part["type"] == LABEL:
                self._inputs.append((part["label"], LABEL, part["component"]))
            elif part["type"] == ROW:
                self._inputs += [(each["label"], ROW, each) for each in part["components"]]

    def __repr__(self):
        return f"<Modal {self.title!r} {self.fields}>"

    @property
    def fields(self):
        return {label: _prefilled(field) for label, _, field in self._inputs}

    def submission(self, values):
        possible(set(values) <= set(self.fields), f"{self} has no {set(values) - set(self.fields)}")
        components, resolved = [], {}
        for label, wrapper, field in self._inputs:
            value = values.get(label, _prefilled(field))
            possible(value or not field.get("required", True), f"{label!r} is required")
            filled = {"type": field["type"], "custom_id": field["custom_id"]}
            filled |= self._fill(label, field, value, resolved)
            inner = {"component": filled} if wrapper == LABEL else {"components": [filled]}
            components.append({"type": wrapper, **inner})
        return {"custom_id": self.custom_id, "components": components, "resolved": resolved}

    def _fill(self, label, field, value, resolved):
        if field["type"] == TEXT_INPUT:
            least, most = field.get("min_length") or 0, field.get("max_length") or 4000
            fits = not value or least <= len(value) <= most
            possible(fits, f"{label!r} takes {least} to {most} characters")
            return {"value": value or ""}
        chosen = value if isinstance(value, list) else [value] if value else []
        possible(len(chosen) <= (field.get("max_values") or 1), f"Too many values for {label!r}")
        if field["type"] != STRING_SELECT:
            channel, kind = self.opener.channel, RESOLVED_AS[field["type"]]
            return {"values": [resolve(channel, kind, each, resolved) for each in chosen]}
        offered = {o[key]: o["value"] for key in ("label", "value") for o in field["options"]}
        possible(set(chosen) <= set(offered), f"{label!r} offers {list(offered)}")
        return {"values": [offered[each] for each in chosen]}


def _prefilled(field):
    if field["type"] == TEXT_INPUT:
        return field.get("value") or ""
    chosen = [option["value"] for option in field.get("options", ()) if option.get("default")]
    return chosen if len(chosen) > 1 else next(iter(chosen), None)
