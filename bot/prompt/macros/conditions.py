"""Truth, comparisons and arithmetic, on the text that macros work with."""

import ast
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

LONGEST_FORMULA = 300

_NUMBER = re.compile(r"\s*[+-]?\d{1,15}(\.\d{1,15})?\s*", re.ASCII)
_ORDERS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
# RisuAI's names, as macros and as the words of {{#when}}.
COMPARISONS = {
    **{"equal": "==", "is": "==", "notequal": "!=", "not_equal": "!=", "isnot": "!="},
    **{"greater": ">", "greaterequal": ">=", "greater_equal": ">="},
    **{"less": "<", "lessequal": "<=", "less_equal": "<=", "and": "and", "or": "or"},
}
_AS_PYTHON = {"&&": " and ", "&": " and ", "||": " or ", "|": " or ", "!": " not ", "^": "**"}
_AS_PYTHON |= {"=": "==", "true": "1", "false": "0", "null": "0"}
_SYMBOL = re.compile(r"[<>!=]=|&&|\|\||[&|!^=]|true|false|null")
_OPERATIONS: Mapping[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.And: all,
    ast.Or: any,
}


def is_true(text: str) -> bool:
    return text.strip().lower() not in ("", "false", "off", "no", "0")


def number(text: str) -> float | None:
    """A variable that was never set counts as 0."""
    return float(text) if _NUMBER.fullmatch(text) else None if text.strip() else 0


def written(value: float) -> str:
    return f"{value + 0:.15g}"  # adding 0 turns -0 into 0


def compare(left: str, sign: str, right: str) -> bool:
    if sign in ("==", "!="):
        return (left.strip() == right.strip()) == (sign == "==")
    if sign in ("and", "or"):
        return (all if sign == "and" else any)(map(is_true, (left, right)))
    first, second = number(left), number(right)
    return first is not None and second is not None and bool(_ORDERS[sign](first, second))


def when(words: Sequence[str], variable: Callable[[str], str]) -> bool:
    """RisuAI's {{#when::a::is::b}}, which is read from the right."""
    *before, value = (word.strip() for word in words)
    while before:
        word = before.pop().lower()
        named = word[1:] in ("is", "isnot")  # vis, or tis for a toggle, names a variable
        sign = COMPARISONS.get(word[1:] if named else word, word)
        if word == "not":
            value = str(not is_true(value))
        elif word in ("var", "toggle"):
            value = variable(value)
        elif before and sign in (*_ORDERS, *COMPARISONS.values()):
            left = variable(before.pop()) if named else before.pop()
            value = str(compare(left, sign, value))
    return is_true(value)


def calculate(formula: str) -> str:
    """Blank for anything but arithmetic on numbers. True is 1, and false is 0."""
    if len(formula) > LONGEST_FORMULA:
        return ""
    python = _SYMBOL.sub(lambda found: _AS_PYTHON.get(found[0], found[0]), formula.lower())
    try:
        return written(_value(ast.parse(" ".join(python.split()), mode="eval").body))
    except (SyntaxError, KeyError, ValueError, TypeError, ArithmeticError, RecursionError):
        return ""


def _value(node: ast.expr) -> float:
    """In floats, whose size is bounded."""
    match node:
        case ast.Constant(int() | float() as value):
            return float(value)
        case ast.UnaryOp(sign, operand):
            return float(_OPERATIONS[type(sign)](_value(operand)))
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
            return float(_OPERATIONS[type(sign)](_value(left), _value(right)))
        case ast.BoolOp(sign, values):
            return float(_OPERATIONS[type(sign)](map(_value, values)))
    raise ValueError("This is not arithmetic.")
