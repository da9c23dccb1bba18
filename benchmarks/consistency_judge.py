"""Finds where a reply contradicts a card, with a natural language inference model."""

import re
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import yaml
from consistency_play import Fact, facts_of, posts_of

MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
# Probabilities of contradiction. A sentence alone is more easily misread than a whole reply.
SURE_OF_REPLY, SURE_OF_SENTENCE = 0.5, 0.9

UNITS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
UNITS += " sixteen seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: n for n, word in enumerate(UNITS.split(), 1)}
NUMBERS |= {word: 10 * n for n, word in enumerate(TENS.split(), 2)}

_NUMBER = re.compile(
    rf"\b(?:({'|'.join(TENS.split())})(?:[- ]({'|'.join(UNITS.split()[:9])}))?"
    rf"|({'|'.join(UNITS.split()[1:])}))\b",
    re.IGNORECASE,
)
_ACTION = re.compile(r'\*[^*"“]*(?:\*|$)')
_SENTENCE = re.compile(r"(?:\b(?:Mr|Mrs|Ms|Dr)\.|[^.!?*\"“”\n])+[.!?]*")


def claims(reply: str) -> list[str]:
    """Its sentences, without actions and questions."""
    found = (sentence.strip(" ,") for sentence in _SENTENCE.findall(_ACTION.sub("\n", reply)))
    return [in_digits(each) for each in found if re.search(r"\w", each) and each[-1] != "?"]


def in_digits(text: str) -> str:
    """The model sees no difference between fifty-one and 54."""
    return _NUMBER.sub(lambda n: str(sum(NUMBERS[w.lower()] for w in n.groups() if w)), text)


class Judge:
    def __init__(self, name: str = MODEL) -> None:
        try:
            from transformers import AutoModelForSequenceClassification, AutoTokenizer

            model = AutoModelForSequenceClassification.from_pretrained(name, dtype="bfloat16")
        except ImportError:
            sys.exit("The judge needs two more packages: torch and transformers.")
        self._tokenizer = AutoTokenizer.from_pretrained(name)
        self._model = model.eval().requires_grad_(False)
        self._odds = cache(self._infer)

    def contradictions(self, reply: str, facts: Sequence[Fact], asked: Fact | None) -> list[str]:
        """The facts that it goes against. Only what bears on a fact is held against it, since the
        model takes any two unrelated sentences for a contradiction."""
        said = claims(reply)
        return [fact.says for fact in facts if said and self._denies(said, fact, fact == asked)]

    def _denies(self, said: list[str], fact: Fact, asked: bool) -> bool:
        true = in_digits(fact.says)
        subject = rf"\b(?:{fact.subject})\b" + (r"|\d" if asked and re.search(r"\d", true) else "")
        bearing = [each for each in said if re.search(subject, each, re.IGNORECASE)]
        if not asked:  # as in "my father", and not "your father"
            bearing = [each for each in bearing if re.search(r"\b(?:I|[Mm]y)\b", each)]
        elif self._odds(" ".join(said), true) > SURE_OF_REPLY:
            return True
        return any(self._odds(true, each) > SURE_OF_SENTENCE for each in bearing)

    def _infer(self, premise: str, claim: str) -> float:
        given = self._tokenizer(premise, claim, return_tensors="pt", truncation=True)
        chances = self._model(**given).logits[0].float().softmax(0)
        return float(chances[self._model.config.label2id["contradiction"]])


def agreement(judge: Judge) -> dict[str, int]:
    """With the model-labelled replies of consistency_labels.yaml."""
    counts = dict.fromkeys(("found", "missed", "false_alarms", "passed"), 0)
    labels = Path(__file__).with_name("consistency_labels.yaml").read_text("utf-8")
    for character, turn, wrong, reply in yaml.safe_load(labels):
        found = judge.contradictions(reply, facts_of(character), posts_of(character)[turn][1])
        if wrong:
            counts["found" if found else "missed"] += 1
        else:
            counts["false_alarms" if found else "passed"] += 1
    return counts
