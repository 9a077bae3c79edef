"""The self-contained page. Users' text reaches it only escaped, or as JSON that is shown as text."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

from jinja2 import Environment

from nlgtool.data.outputs import Finding, TokenTrace
from nlgtool.data.record import Record
from nlgtool.reports.tables import Table

_LISTED = ("missing", "unsupported", "contradicted")  # The page lists these by field or by span.


class ShownText(NamedTuple):
    text: str
    tokens: Sequence[TokenTrace]
    missing: Sequence[str]
    unsupported: Sequence[str]
    scores: Mapping[str, float]
    findings: Sequence[Finding] = ()


def render_page(
    scores: Table,
    signatures: Mapping[str, str],
    plots: Mapping[str, bytes],
    records: Sequence[Record],
    texts: Mapping[str, Sequence[ShownText]],
) -> str:
    template, style, script = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    rows = [
        {
            "id": str(record.id),
            "act": record.act,
            "facts": record.facts,
            "references": record.references,
            "texts": list(map(_text, own)),
        }
        for record, *own in zip(records, *texts.values(), strict=True)
    ]
    environment = Environment(autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.from_string(template).render(
        scores=scores.turned(),
        signatures=signatures,
        plots={title: base64.b64encode(svg).decode() for title, svg in plots.items()},
        data={"systems": list(texts), "records": rows},
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _text(shown: ShownText) -> dict[str, object]:
    scores = {name: round(score, 2) for name, score in shown.scores.items()}
    return {
        "runs": _runs(shown),
        "missing": shown.missing,
        "unsupported": shown.unsupported,
        "others": [one.reason for one in shown.findings if one.kind not in _LISTED],
        "scores": scores,
    }


def _runs(shown: ShownText) -> list[list[object]]:
    """The text in runs: the words, whether they are in a finding, and then the trace if they are a token."""
    # Unverified wording is a long stretch, which would hide the place of a fault.
    faults = [one for one in shown.findings if one.kind != "unverified" and one.start < one.end]
    text, claims, position = shown.text, [(one.start, one.end) for one in faults or shown.findings], 0
    if not claims:  # Another system's file may give only the words.
        for claim in shown.unsupported:
            if (start := text.find(claim, position)) >= 0:
                claims.append((start, position := start + len(claim)))
    token_at = {
        place: token for token in shown.tokens for place in range(token.start, min(token.end, len(text)))
    }
    cuts = {0, len(text)}.union(*claims, *((token.start, token.end) for token in shown.tokens))
    runs: list[list[object]] = []
    for start, end in pairwise(sorted(cut for cut in cuts if 0 <= cut <= len(text))):
        runs.append([text[start:end], int(any(first <= start < last for first, last in claims))])
        if token := token_at.get(start):
            shown_support = token.confidence if token.support is None else token.support
            figures = (
                shown_support,
                token.confidence,
                token.probability,
                token.attention_score,
                token.base_probability,
            )
            runs[-1] += [*(value and round(value, 3) for value in figures), token.source_field, token.tag]
    return runs
