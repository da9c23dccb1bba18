import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.prompt.cleanup.own_lines import SpeakerLabels

NAMES = ["Mira Voss", "Al", "İlkay", "Kåre", "ſam", "*Star*", "#1 Fan", "[Bot]", "田中太郎", "נועה"]
MARKS = ["", " ", "\t", "> ", "## ", "**", "_", "[", "【", "\u200f", "> **["]
ENDS = ["", ":", "**:", "]: hello", " (softly):", "】", "「", " walks in."]


@settings(deadline=None, derandomize=True, max_examples=300)
@given(
    name=st.sampled_from(NAMES),
    written=st.sampled_from([str, str.upper, str.lower, lambda name: name.split()[0]]),
    mark=st.sampled_from(MARKS),
    end=st.sampled_from(ENDS),
)
def test_putting_off_the_pattern_changes_no_match(name, written, mark, end):
    naming = SpeakerLabels([name], []).own
    pattern = regex.compile(naming.pattern, regex.IGNORECASE)
    line = mark + written(name) + end
    for length in range(len(line) + 1):
        for partial in (False, True):
            found = naming.match(line[:length], partial=partial)
            expected = pattern.match(line[:length], partial=partial)
            assert repr(found) == repr(expected)
