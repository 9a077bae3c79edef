"""How much of the user's texts their columns account for."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from nlgtool.collector import no_cycle_collection
from nlgtool.data.record import Record
from nlgtool.grounding.alignment import align, align_all
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.cuts import Cutter
from nlgtool.grounding.learn import sample_pairs, some_of
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.reading import Reading, merged_claims
from nlgtool.text.words import BREAK

_SHOWN = 8


class Survey(msgspec.Struct, frozen=True):
    accounted: float  # The share of words that training keeps.
    usable: float  # The share of texts of which it keeps something.
    left_out: dict[str, float]  # The commonest stretches that nothing accounts for, by their share of texts.

    def describe_left_out(self) -> str:
        shown = ", ".join(f"'{stretch}' ({share:.0%} of texts)" for stretch, share in self.left_out.items())
        return f"Most often left out: {shown}." if shown else "Nothing that is left out recurs."


@no_cycle_collection()
def survey(records: Sequence[Record], lexicon: Lexicon) -> Survey:
    readings = align_all(some_of(sample_pairs(records)), CompiledLexicon(lexicon))
    cutter = Cutter(readings)
    left = [align(one.indexed, cutter.supported(one).text) for one in readings]
    kept = sum(_length(one) - sum(not claim.meaning for claim in one.unsupported) for one in left)
    counts = Counter(stretch for one in readings for stretch in dict.fromkeys(_strays(one)))
    # Of two that are as common, the longer says more.
    commonest = sorted(counts, key=lambda stretch: -counts[stretch] * len(stretch.split()))[:_SHOWN]
    return Survey(
        accounted=kept / max(1, sum(map(_length, readings))),
        usable=sum(bool(_length(one)) for one in left) / len(left),
        left_out={stretch: counts[stretch] / len(left) for stretch in commonest if counts[stretch] > 1},
    )


def _length(reading: Reading) -> int:
    return len(reading.words) - reading.words.count(BREAK)


def _strays(reading: Reading) -> list[str]:
    spans = (
        reading.span(start, end) for start, end, meaning in merged_claims(reading.unsupported) if not meaning
    )
    return [" ".join(reading.plain[start:end].split()) for start, end in spans]
