"""Discord's limits on messages, components, modals and webhook names."""

from .errors import Refused, sized, valid

UPLOAD_BYTES = 10 * 1024 * 1024
REQUEST_BYTES = 25 * 1024 * 1024

SUPPRESS_EMBEDS, EPHEMERAL, LOADING, COMPONENTS_V2 = 1 << 2, 1 << 6, 1 << 7, 1 << 15
ROW, BUTTON, STRING_SELECT, TEXT_INPUT, TEXT_DISPLAY, LABEL, FILE_UPLOAD = 1, 2, 3, 4, 10, 18, 19
SELECTS = {STRING_SELECT, 5, 6, 7, 8}
LINK_STYLE = 5


def walk(components):
    """Every component, at any depth."""
    for component in components:
        yield component
        yield from walk(component.get("components", ()))
        yield from walk(component[key] for key in ("component", "accessory") if key in component)


def embed_texts(embed):
    """(field, text, limit) for each text in an embed, in reading order."""
    yield "author.name", embed.get("author", {}).get("name"), 256
    yield "title", embed.get("title"), 256
    yield "description", embed.get("description"), 4096
    for field in embed.get("fields", ()):
        yield "fields.name", field.get("name"), 256
        yield "fields.value", field.get("value"), 1024
    yield "footer.text", embed.get("footer", {}).get("text"), 2048


def embed_images(embed):
    """(holder, key) for each picture URL in an embed."""
    places = {"image": "url", "thumbnail": "url", "author": "icon_url", "footer": "icon_url"}
    return [(embed[part], key) for part, key in places.items() if embed.get(part, {}).get(key)]


def check_message(content, embeds, components, attachments, flags):
    sized(content, "content", 2000)
    sized(attachments, "attachments", 10)
    if any(len(attachment.data) > UPLOAD_BYTES for attachment in attachments):
        raise Refused(413, 40005, "Request entity too large")
    _check_embeds(embeds)
    if flags & COMPONENTS_V2:
        valid(not content and not embeds, "content", "Cannot be used with IS_COMPONENTS_V2.")
        sized(list(walk(components)), "components", 40)
        sized("".join(part.get("content", "") for part in walk(components)), "components", 4000)
    else:
        sized(components, "components", 5)
        valid(all(row["type"] == ROW for row in components), "components", "Must be rows.")
    _check_components(components)
    if not (content or embeds or components or attachments or flags & LOADING):
        raise Refused(400, 50006, "Cannot send an empty message")


def _check_embeds(embeds):
    sized(embeds, "embeds", 10)
    total = 0
    for embed in embeds:
        sized(embed.get("fields"), "embeds.fields", 25)
        before = total
        for field, text, limit in embed_texts(embed):
            sized(text, f"embeds.{field}", limit)
            total += len(text or "")
        valid(total > before or embed_images(embed), "embeds.description", "Is required.")
        for holder, key in embed_images(embed):
            check_url(holder[key], f"embeds.{key}", ("http://", "https://", "attachment://"))
    valid(total <= 6000, "embeds", "Embed size exceeds maximum size of 6000")


def check_url(url, field, schemes=("http://", "https://")):
    sized(url, field, 2048)
    valid(url.startswith(schemes), field, "Not a well formed URL.")


def _check_components(components):
    ids = [part["custom_id"] for part in walk(components) if "custom_id" in part]
    valid(len(ids) == len(set(ids)), "components", "Component custom id cannot be duplicated")
    for custom_id in ids:
        sized(custom_id, "components.custom_id", 100, 1)
    for part in walk(components):
        if part["type"] == ROW:
            all_buttons = all(child["type"] == BUTTON for child in part["components"])
            sized(part["components"], "components.components", 5 if all_buttons else 1, 1)
        elif part["type"] == BUTTON:
            sized(part.get("label"), "components.label", 80, 0 if part.get("emoji") else 1)
            needed = "url" if part["style"] == LINK_STYLE else "custom_id"
            valid(part.get(needed), f"components.{needed}", "Is required.")
        elif part["type"] in SELECTS:
            _check_select(part)
        elif part["type"] == LABEL:
            sized(part.get("label"), "components.label", 45, 1)
            sized(part.get("description"), "components.description", 100)
        elif part["type"] == TEXT_INPUT:
            longest = part.get("max_length") or 4000
            valid(longest <= 4000, "components.max_length", "Must be 4000 or less.")
            sized(part.get("label"), "components.label", 45)
            sized(part.get("value"), "components.value", longest)
            sized(part.get("placeholder"), "components.placeholder", 100)
        elif part["type"] == FILE_UPLOAD:
            most = part.get("max_values") or 1
            valid(most <= 10, "components.max_values", "Must be 10 or less.")


def _check_select(select):
    sized(select.get("placeholder"), "components.placeholder", 150)
    if select["type"] != STRING_SELECT:
        return
    options = select.get("options", [])
    sized(options, "components.options", 25, select.get("max_values") or 1)
    for option in options:
        sized(option["label"], "components.options.label", 100, 1)
        sized(option["value"], "components.options.value", 100, 1)
        sized(option.get("description"), "components.options.description", 100)
    distinct = {option["value"] for option in options}
    valid(len(distinct) == len(options), "components.options", "An option value is already used")


def check_modal(modal):
    sized(modal.get("title"), "title", 45, 1)
    sized(modal.get("custom_id"), "custom_id", 100, 1)
    sized(modal.get("components"), "components", 5, 1)
    _check_components(modal["components"])


def check_choices(choices):
    sized(choices, "choices", 25)
    for choice in choices:
        sized(choice["name"], "choices.name", 100, 1)
        if isinstance(choice["value"], str):
            sized(choice["value"], "choices.value", 100)


def check_webhook_name(name, field):
    name = (name or "").strip().lower()
    sized(name, field, 80, 1)
    for word in ("clyde", "discord"):
        valid(word not in name, field, f'Username cannot contain "{word}"')
    valid(name not in ("everyone", "here"), field, f'Username cannot be "{name}"')
