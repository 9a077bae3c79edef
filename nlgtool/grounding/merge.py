"""The lexicon of a fine-tuned model: the new data's, with what the old one knew that still holds."""

import msgspec

from nlgtool.grounding.lexicon import Field, Lexicon


def merged(old: Lexicon, new: Lexicon) -> Lexicon:
    # A field that the new records never have is not one that a record can be said to lack.
    fields = {name: msgspec.structs.replace(field, held=0.0) for name, field in old.fields.items()}
    fields |= {
        name: _field(old.fields[name], field) if name in old.fields else field
        for name, field in new.fields.items()
    }
    renewed = {rule.pattern for rule in new.rules}
    return msgspec.structs.replace(
        new,
        fields=fields,
        ignored_phrases=sorted({*old.ignored_phrases, *new.ignored_phrases}),
        wording=sorted({*(old.wording or ()), *(new.wording or ())}),
        markup=sorted({*old.markup, *new.markup}),
        derived=old.derived | new.derived,
        rules=[*new.rules, *(rule for rule in old.rules if rule.pattern not in renewed)],
        implied_words=old.implied_words | new.implied_words,
        unused=sorted({*old.unused, *new.unused} - fields.keys()),
    )


def _field(old: Field, new: Field) -> Field:
    """A few new pairs teach little, so the old field stands unless they show it to be of another kind."""
    shares_values = not new.phrases or not old.phrases.keys().isdisjoint(new.phrases)
    if not ((old.closed and shares_values and not new.names) or (old.names and not new.closed)):
        return new
    values = dict.fromkeys((*old.phrases, *(() if old.names else new.phrases)))
    phrases = {v: list(dict.fromkeys((*old.phrases.get(v, ()), *new.phrases.get(v, ())))) for v in values}
    return msgspec.structs.replace(
        new,
        **{name: getattr(old, name) for name in ("required", "stated", "names", "closed", "flag")},
        phrases=phrases,
        reworded=sorted({*old.reworded, *new.reworded} & phrases.keys()),
        negators=sorted({*old.negators, *new.negators}),
        renderings=new.renderings or old.renderings,
        hints=old.hints,
    )
