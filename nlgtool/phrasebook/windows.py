"""Learning which windows the examples vouch for.

A window needs three examples. One is enough if each of its halves, from one anchor to the next, has three:
then the halves show that it makes no claim of its own, and the example that they fit together.

It must also have no words that a plainer one does without: "written and directed by" says more than
"directed by", and no column tells when it is true.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.conditions import When, combined
from nlgtool.grounding.lexicon import Rule
from nlgtool.grounding.patterns import END, GAP, START, Pattern, Sketch, Token
from nlgtool.grounding.reading import Reading
from nlgtool.grounding.sketching import sketches_of
from nlgtool.phrasebook.examples import Examples, Rows
from nlgtool.phrasebook.likeness import Likeness
from nlgtool.thresholds import HALF, NEARLY_ALL, RECURS

_LINKING_SHARE, _LINKING_PLACES = 0.2, 12
_USUAL_OPENING = 0.1  # The share of records whose texts must have a sentence that only names their subject.


@dataclass
class _Stretch:
    """A window, or half of one."""

    tokens: list[Token]
    rows: Rows = 0
    held: dict[int, set[str]] = field(default_factory=dict)  # By the place of each slot.
    opens: int = 0

    @property
    def pattern(self) -> Pattern:
        return tuple(token.text for token in self.tokens)

    @property
    def sketch(self) -> Sketch:
        anchors = [at for at, one in enumerate(self.tokens) if one.field or one.text in (START, END)]
        return Sketch(self.tokens, anchors)


def whole_sentences(compiled: CompiledLexicon) -> dict[Pattern, Rule]:
    """The rules for sentences that a row's columns predict, though they state none."""
    whole = (one for one in compiled.lexicon.rules if (one.pattern[0], one.pattern[-1]) == (START, END))
    return {one.pattern: one for one in whole if GAP not in one.pattern}


def learn_windows(examples: Examples, compiled: CompiledLexicon, scraps: set[Pattern]) -> list[Rule]:
    """`scraps` are sentences that vouch for no ending."""
    return list(_Windows(examples, compiled, scraps).vouched())


class _Windows:
    def __init__(self, examples: Examples, compiled: CompiledLexicon, scraps: set[Pattern]):
        self._compiled, self._examples, self._indexes = compiled, examples, examples.indexes
        self._likeness, self._predicted = Likeness(examples, compiled.lexicon), whole_sentences(compiled)
        self._has_acts = any(indexed.record.act for indexed in self._indexes)
        self._windows, self._halves = dict[Pattern, _Stretch](), dict[Pattern, _Stretch]()
        for reading, row in zip(examples.readings, examples.rows, strict=True):
            for place, sketch in enumerate(sketches_of(reading)):
                windows = list(sketch.windows())[: -1 if sketch.pattern in scraps else None]
                for stretches, parts in ((self._windows, windows), (self._halves, sketch.windows(2))):
                    for tokens in filter(_is_sound, parts):
                        self._add(reading, _stretch(stretches, tokens), tokens, row, opens=not place)
        self._links = self._linking_words()

    def _add(self, reading: Reading, stretch: _Stretch, tokens: list[Token], row: Rows, opens: bool) -> None:
        stretch.rows, stretch.opens = stretch.rows | row, stretch.opens + opens
        for at, token in enumerate(tokens) if reading.indexed.is_row else ():
            if token.rendering is not None:
                stretch.held.setdefault(at, set()).add(self._likeness.held(reading, token))

    def _linking_words(self) -> set[str]:
        """Those that many texts have between all sorts of values, as "and" or "is". They claim nothing."""
        rows, places = defaultdict[str, Rows](int), defaultdict[str, set[Pattern]](set)
        for half in self._halves.values():
            first, *between, last = half.tokens
            for word in (token.text.lower() for token in between):
                rows[word] |= half.rows
                places[word].add((first.cue, last.cue))
        common = (
            word for word, own in rows.items() if own.bit_count() >= _LINKING_SHARE * len(self._indexes)
        )
        return {word for word in common if len(places[word]) >= _LINKING_PLACES}

    def vouched(self) -> Iterator[Rule]:
        halves = {one.pattern for one in self._plain(self._halves)}
        usual = {one.pattern for one in self._plain(self._windows)}
        for pattern, window in self._windows.items():
            support = window.rows.bit_count()
            parts = (tuple(token.text for token in half) for half in window.sketch.windows(2))
            is_vouched = pattern in usual if support >= RECURS else halves.issuperset(parts)
            if is_vouched and self._states_something(window):
                yield Rule(pattern, self._values_held(window), support)

    def _plain(self, stretches: dict[Pattern, _Stretch]) -> Iterator[_Stretch]:
        """Those with enough examples, and no extra words."""
        rivals: dict[Pattern, list[tuple[list[str], _Stretch]]] = defaultdict(list)
        for one in (one for one in stretches.values() if one.rows.bit_count() >= RECURS):
            rivals[tuple(one.tokens[at].cue for at in one.sketch.anchors)].append((_words(one.tokens), one))
        for alike in rivals.values():
            for words, stretch in alike:
                rows = self._rows_for(stretch)
                for at, held in stretch.held.items():
                    rows &= self._likeness.rows_like(stretch.tokens[at], held)
                extras = ((_added(words, plain) - self._links, other.rows) for plain, other in alike)
                if not any(
                    added and _is_a_claim(added, stretch.rows & rows, other & rows) for added, other in extras
                ):
                    yield stretch

    def _states_something(self, window: _Stretch) -> bool:
        """Else it is vouched for only if a column predicts it, or it is a usual way to name the subject."""
        anchors = [token for token in window.tokens if token.field]
        is_whole = window.tokens[0].text == START and window.tokens[-1].text == END
        if not is_whole or self._has_acts or window.pattern in self._predicted:
            return True
        if any(token.field != self._compiled.lexicon.subject for token in anchors):
            return True
        return bool(anchors) and window.opens >= max(RECURS, _USUAL_OPENING * len(self._indexes))

    def _rows_for(self, stretch: _Stretch) -> Rows:
        """Those that meet the conditions of its cues."""
        rules = self._compiled.rules_in(stretch.sketch)
        return self._examples.meeting({condition for rule, _ in rules for condition in rule.when})

    def _values_held(self, window: _Stretch) -> When:
        rows = self._rows_for(window)
        found = (
            self._likeness.condition(window.tokens[at], held, rows, _has_a_word_next(window.tokens, at))
            for at, held in window.held.items()
        )
        return combined(found)


def _has_a_word_next(tokens: list[Token], at: int) -> bool:
    return any(one.text.isalpha() and one.start > tokens[at].end for one in tokens[at + 1 : at + 2])


def _is_sound(tokens: list[Token]) -> bool:
    return not any(token.is_stray for token in tokens)


def _stretch(stretches: dict[Pattern, _Stretch], tokens: list[Token]) -> _Stretch:
    pattern = tuple([token.text for token in tokens])
    return stretches.get(pattern) or stretches.setdefault(pattern, _Stretch(tokens))


def _words(tokens: list[Token]) -> list[str]:
    """Marks and tags claim nothing. Only the first word of a sentence loses its capital."""
    words = [one.cue if one.rendering else one.text for one in tokens if one.field or one.text[0].isalnum()]
    return [words[0].lower(), *words[1:]] if words and tokens[0].text == START else words


def _added(words: list[str], plain: list[str]) -> set[str]:
    """What the words have besides, if they have all the plain ones in order."""
    if len(plain) >= len(words):
        return set()
    remaining = iter(words)
    return set(Counter(words) - Counter(plain)) if all(word in remaining for word in plain) else set()


def _is_a_claim(added: set[str], own: Rows, plain: Rows) -> bool:
    """A name or a number is one unless nearly all have it. Other words are, unless most have them."""
    share = own.bit_count() / max(1, own.bit_count() + plain.bit_count())
    return (
        share < NEARLY_ALL
        if any(word[0].isupper() or word[0].isdecimal() for word in added)
        else share <= HALF
    )
