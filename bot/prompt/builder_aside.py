from bot.domain.chat import ChatRequest, Message
from bot.domain.chat_tokens import clip_tokens, estimate_tokens
from bot.prompt.budget import MESSAGE_TOKENS
from bot.prompt.definition_care import care_note
from bot.prompt.story import INSTRUCTIONS, Prompt
from bot.prompt.wording import render


def aside_request(prompt: Prompt, question: str) -> ChatRequest:
    """Built from what players can see, so that no question can draw out a card's secrets."""
    rules = f"{render('aside_rules')}\n{render('policy', rules=prompt.rules)}"
    asking = f"{render('aside_question', question=question)}\n{care_note([question])}".strip()
    room = prompt.context_tokens - prompt.request.max_tokens - 3 * MESSAGE_TOKENS
    room -= estimate_tokens(rules) + estimate_tokens(asking)
    known = "\n\n".join(
        f"# {part.name}\n{part.text}"
        for part in prompt.parts
        if not part.private and part.name != INSTRUCTIONS
    )
    messages = (
        Message("system", rules),
        Message("user", f"{clip_tokens(known, room)}\n\n{asking}"),
    )
    return ChatRequest(messages, prompt.request.max_tokens)
