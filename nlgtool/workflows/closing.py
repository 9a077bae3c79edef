"""What `train-nlg` says at the end: how many texts are verified, for records that it did not learn from."""

from collections import Counter
from collections.abc import Sequence

from nlgtool.data.outputs import Kind, Output, symptom
from nlgtool.data.record import Record

_SAMPLES = 3
_TELLING = 10  # Held-out records. Fewer say nothing about the table.
_WORKED, _FAILED = 0.9, 0.5  # Shares of verified texts.
_DRAFT = "Run `nlgtool draft`, approve the sentences that it finds, and write with `generate --phrasebook`."
_ADD_COLUMNS = "Add columns for what your texts say, or permit a phrase with `nlgtool preprocess --allow`."
_ADVICE: dict[Kind, str] = {
    "unsupported": _ADD_COLUMNS,
    "unaccounted": _ADD_COLUMNS,
    "missing": "If a text need not state that field, give `nlgtool preprocess` --optional FIELD.",
    "lacking": "Add a few example texts for records without that field.",
    "unverified": "Wording is verified once three examples share it, so add more, or make them more alike.",
}


def closing_verdict(records: Sequence[Record], outputs: Sequence[Output], is_held_out: bool = True) -> str:
    verified = sum(not output.flagged for output in outputs)
    share = verified / len(outputs)
    kinds = Counter(kind for output in outputs for kind in dict.fromkeys(one.kind for one in output.findings))
    if not is_held_out or len(outputs) < _TELLING:
        lines, advice = ["There are too few examples to tell how many new texts will be right."], _DRAFT
    else:
        verb = "is" if verified == 1 else "are"
        lines = [f"{verified:,} of {len(outputs):,} texts for held-out records {verb} verified."]
        lines += [f"  {symptom(kind, count)}." for kind, count in kinds.most_common()]
        lines += ["This table has not worked: most of its texts will be flagged."] * (share < _FAILED)
        advice = _advice(share, kinds, records[0].is_row)
    return "\n".join([*lines, *_samples(records, outputs), "", f"Next: {advice}"])


def _advice(share: float, kinds: Counter[Kind], has_rows: bool) -> str:
    if share >= _WORKED:
        return "Run `nlgtool generate`, and read the flagged texts and a sample of the rest."
    advice = _ADVICE.get(kinds.most_common(1)[0][0], "Add example texts for records like the flagged ones.")
    return f"{advice} Or: {_DRAFT[0].lower()}{_DRAFT[1:]}" if has_rows else advice


def _samples(records: Sequence[Record], outputs: Sequence[Output]) -> list[str]:
    pairs, lines = list(zip(records, outputs, strict=True)), list[str]()
    shown = [pair for pair in pairs if pair[1].flagged][:1]
    others = [pair for pair in pairs if pair not in shown]
    for record, output in others[:: len(others) // _SAMPLES or 1][: _SAMPLES - len(shown)] + shown:
        lines += ["", f"  {record.describe()[:200]}", f"    {output.text}"]
        lines += [f"    Flagged: {finding.reason}." for finding in output.findings]
    return lines
