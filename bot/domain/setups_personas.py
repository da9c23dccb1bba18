from bot.domain.base_value import Value

MAX_DESCRIPTION = 2000
MAX_BOUNDARIES = 1000
MAX_PERSONAS = 25

NO_PERSONA = 0  # the id of a player who goes by their display name


class Persona(Value):
    id: int = NO_PERSONA
    name: str
    description: str = ""
    boundaries: str = ""
