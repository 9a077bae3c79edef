"""What `train-nlg` says at the end: how the model does on records that it did not learn from."""

from collections import Counter
from collections.abc import Sequence

from nlgtool.data.outputs import SYMPTOMS, Kind, Output
from nlgtool.data.record import Record
from nlgtool.thresholds import SLIPS

_SAMPLES = 3
_MORE_PAIRS = "Add example texts for records like the flagged ones, or train for longer with --epochs."
_ADD_COLUMNS = "Add columns for what your texts say, or permit a phrase with `nlgtool preprocess --allow`."
_ADVICE: dict[Kind, str] = {
    "unsupported": _ADD_COLUMNS,
    "unaccounted": _ADD_COLUMNS,
    "missing": "If a text need not state that field, give `nlgtool preprocess` --optional FIELD.",
    "lacking": "Add a few example texts for records without that field.",
}


def closing_verdict(records: Sequence[Record], outputs: Sequence[Output]) -> str:
    flagged = sum(output.flagged for output in outputs)
    kinds = Counter(kind for output in outputs for kind in dict.fromkeys(one.kind for one in output.findings))
    lines = [f"{len(outputs) - flagged:,} of {len(outputs):,} texts for held-out records pass every check."]
    lines += [f"  {count:,} {SYMPTOMS[kind]}." for kind, count in kinds.most_common()]
    pairs = list(zip(records, outputs, strict=True))
    shown = [pair for pair in pairs if pair[1].flagged][:1]
    sound = [pair for pair in pairs if pair not in shown]
    for record, output in sound[:: len(sound) // _SAMPLES or 1][: _SAMPLES - len(shown)] + shown:
        lines += ["", f"  {record.describe()[:200]}", f"    {output.text}"]
        lines += [f"    Flagged: {finding.reason}." for finding in output.findings]
    if flagged <= SLIPS * len(outputs):
        advice = "Run `nlgtool generate`, and read the flagged texts and a sample of the rest."
    else:
        advice = _ADVICE.get(kinds.most_common(1)[0][0], _MORE_PAIRS)
    return "\n".join([*lines, "", f"Next: {advice}"])
