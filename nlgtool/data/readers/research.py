"""The layouts in which DART and GEM keep their records."""

from collections.abc import Mapping
from typing import Any

from nlgtool.data.readers.table import parse_meaning_representation, texts_in_cell
from nlgtool.data.readers.webnlg import triple_of


def in_native_layout(value: Mapping[str, Any]) -> Mapping[str, Any]:
    if isinstance(triples := value.get("tripleset"), list):
        notes = value.get("annotations") or []
        texts = notes.get("text") if isinstance(notes, Mapping) else [note.get("text") for note in notes]
        return {"fields": triples, "references": texts}
    if "gem_id" not in value:
        return value
    # GEM lists all references, the target among them, outside its training sets.
    native = {"id": value["gem_id"], "references": _listed(value.get("references")) or value.get("target")}
    if isinstance(written := value.get("meaning_representation"), str):
        act, facts = parse_meaning_representation(written)
        return native | {"act": act, "fields": [fact[:2] for fact in facts]}
    if lines := _listed(value.get("input")):
        return native | {"fields": [(f.subject, f.key, f.value) for f in map(triple_of, map(str, lines))]}
    own = ("gem_id", "gem_parent_id", "target", "references")
    return native | {"fields": {key: inner for key, inner in value.items() if key not in own}}


def _listed(value: object) -> list[Any]:
    return texts_in_cell(value) if isinstance(value, str) else list(value) if isinstance(value, list) else []
