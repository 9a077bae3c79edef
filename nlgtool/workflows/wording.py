"""Where a job's wording comes from: a model's own phrasebook, or the user's file in its place."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from nlgtool.config import SearchSettings, Settings
from nlgtool.data.outputs import Finding, Output
from nlgtool.data.record import Record
from nlgtool.encoding.migration import read_lexicon
from nlgtool.errors import UserError
from nlgtool.files import read_json
from nlgtool.grounding.alignment import align
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.findings import findings_in, severity
from nlgtool.grounding.indexed import index_record
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.reading import Reading
from nlgtool.grounding.sketching import sketches_of
from nlgtool.phrasebook.book import PHRASEBOOK_FILE, Phrasebook
from nlgtool.phrasebook.composer import Composer
from nlgtool.phrasebook.file import PhrasebookFile
from nlgtool.phrasebook.vouching import Backing, Vouch, vouching_by


class Wording:
    def __init__(
        self, model: Path | None, file: Path | None, require: Sequence[str], optional: Sequence[str]
    ):
        self.file, self._choices = PhrasebookFile(file) if file else None, (require, optional)
        self.lexicon = read_lexicon(model) if model else Lexicon()
        self.learned = read_phrasebook(model) if model else None
        self._own: Composer | None = None
        if self.file:
            if not self.file.lines:
                problem = "there is no sentence in it yet" if self.file.path.exists() else "no such file"
                raise UserError(f"{self.file.path}: {problem}. `nlgtool draft` finds sentences for a table.")
            self.fit([], is_complete=False)
        else:
            self.lexicon = self.lexicon.with_required(require, optional)

    def fit(self, columns: Sequence[str], is_complete: bool) -> None:
        """Read the user's file as being about these columns."""
        assert self.file
        sentences, lexicon = self.file.read(columns, is_complete, self._choices[0])
        lexicon = lexicon.with_required(*self._choices) if columns else lexicon
        self._own = Composer(
            sentences, lexicon, is_users=True, vouches=self._vouches if self.learned else None
        )

    @property
    def composer(self) -> Composer:
        if self._own is None:
            if self.learned is None:
                raise UserError("this model has no phrasebook. Train it again for one, or give --phrasebook.")
            self._own = Composer(self.learned.sentences, self.lexicon, is_users=False)
        return self._own

    def prepare(self, composes: bool) -> None:
        """Make now what is otherwise made when first used, so that workers need not each make it."""
        _ = self._by_examples, composes and self.learned and self.composer

    @property
    def fields(self) -> set[str]:
        """Those that are stated, or known to be of no use."""
        return set(self.file.fields if self.file else (*self.lexicon.fields, *self.lexicon.unused))

    @property
    def vouch(self) -> Vouch:
        """For the network's texts."""
        return Vouch(self._by_the_file) if self.file else self._by_examples

    def _by_the_file(self, reading: Reading) -> Backing:
        """It vouches only for its own sentences."""
        record = reading.indexed.record
        own = {text.strip(): entry.sentence for entry, text in self.composer.sentences_for(record)}
        findings = []
        for sketch in sketches_of(reading):
            start, end = sketch.tokens[1].start, sketch.tokens[-1].end
            sentence = own.get(text := reading.text[start:end])
            if sentence and sentence.approved is False:
                findings.append(
                    Finding(
                        "rejected", start, end, None, f"row {sentence.row} of the phrasebook rejects this"
                    )
                )
            elif not (sentence and (sentence.approved or self._vouches(record, text))):
                findings.append(
                    Finding("unverified", start, end, None, "the phrasebook does not approve this sentence")
                )
        return Backing(findings, 0 if findings else float("inf"))

    @cached_property
    def _by_examples(self) -> Vouch:
        return vouching_by(self.learned)

    @cached_property
    def _compiled(self) -> CompiledLexicon:
        return CompiledLexicon(self.lexicon)

    def _vouches(self, record: Record, sentence: str) -> float:
        reading = align(index_record(record, self._compiled), sentence)
        doubts, examples = self._by_examples(reading)
        faults = (one for one in findings_in(reading) if one.kind not in ("missing", "lacking", "garbled"))
        return 0 if doubts or any(faults) else examples


def read_phrasebook(model: Path) -> Phrasebook | None:
    return read_json(model / PHRASEBOOK_FILE, Phrasebook) if (model / PHRASEBOOK_FILE).exists() else None


def better(
    searched: Output, composer: Composer, record: Record, variants: int = 1, limit: int | None = None
) -> Output:
    """The network's text if it has no finding, then the composer's, and then the less faulty."""
    if not record.is_row or not (searched.flagged or len(searched.variants or [""]) < variants):
        return searched
    composed = composer.write(record, variants, limit)
    best, other = sorted(
        (searched, composed),
        key=lambda one: (not one.text, severity(one.findings), one.flagged, one is searched and one.flagged),
    )
    if variants > 1 and severity(other.findings) == severity(best.findings):
        return best.with_variants([*(best.variants or ()), *(other.variants or ())], variants)
    return best


def composer_steps_in(settings: Settings) -> bool:
    """Not where a setting asks for something that only a network's search can give."""
    search, usual = settings.search, SearchSettings()
    asked = ("writer", "n_best", "sample", "threshold", "min_length", "max_length", "block_repeats")
    return settings.grounding.constrain and all(
        getattr(search, name) == getattr(usual, name) for name in asked
    )
