"""A loaded model, for the Python API."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from nlgtool.config import DEFAULT_MODEL, SECTION_OF, Hardware, SearchSettings, Settings
from nlgtool.data.outputs import Output, TokenTrace
from nlgtool.data.readers import ReadOptions
from nlgtool.data.record import MAX_TEXT_CHARACTERS, Record, field_name
from nlgtool.decoding.continuation import Continuer, Prompt
from nlgtool.decoding.item import Item
from nlgtool.decoding.searcher import Memo
from nlgtool.decoding.trace import trace_given
from nlgtool.decoding.writer import Writer
from nlgtool.errors import UserError, unknown
from nlgtool.files import STANDARD_STREAM, PathLike, input_is_waiting
from nlgtool.models.folder import StoredModel
from nlgtool.models.language_model import LanguageModel
from nlgtool.observer import Observer
from nlgtool.parallel import chunked, in_forks
from nlgtool.presets import resolve
from nlgtool.runtime.allocator import no_cycle_collection
from nlgtool.runtime.device import Runtime
from nlgtool.runtime.products import Packs, packing
from nlgtool.workflows.inputs import Lines, Records, lines_from, path_of, records_from

# Each step has a fixed cost, so batches are as large as memory comfortably allows.
_SCORES_PER_STEP, _MAX_HYPOTHESES, _MAX_TRANSFORMER_HYPOTHESES = 7_500_000, 1280, 320
_READ_AHEAD = 256  # Records are searched with others of like length among so many.
_WORTH_COMPILING = 500  # In records. Fewer are done before Numba has loaded.
_SAMPLING = ("temperature", "top_p", "sample_seed")
_TEXTS_PER_BATCH = 64
_NAMED_FIELDS = 100
Input = Record | Prompt
Written = tuple[list[Any], list[Output]]  # A batch of inputs, with their outputs.
BatchWriter = Callable[[Iterable[Input]], Iterator[Written]]


class Generator:
    """It writes texts for records or, if it is a language model, continues prompts."""

    def __init__(self, model: StoredModel, runtime: Runtime):
        self.manifest, self.codec, self.runtime = model.manifest, model.codec, runtime
        network, self._packs = model.network.to(runtime.device), Packs()
        self._unused = [] if isinstance(network, LanguageModel) else model.lexicon.unused or []
        self.writer = (
            Continuer(network, model.codec, runtime)
            if isinstance(network, LanguageModel)
            else Writer(
                network,
                model.codec,
                model.lexicon,
                self.manifest.longest_text,
                self.manifest.rare_tokens,
                runtime,
            )
        )

    def generate(self, records: Records | Lines, **options: Any) -> list[Output]:
        """One output for each record, in order. The options are those of `stream`."""
        return list(self.stream(records, **options))

    def stream(
        self,
        records: Records | Lines,
        *,
        read: ReadOptions | None = None,
        observer: Observer | None = None,
        **options: Any,
    ) -> Iterator[Output]:
        """Outputs as they are made. Options are `grounding`, `trace`, `batch_size` and search settings."""
        write = self.batch_writer(path_of(records) == STANDARD_STREAM, **options)
        for _, outputs in write(self.items(records, read, observer)):
            yield from outputs

    def items(self, source: Any, read: ReadOptions | None, observer: Observer | None) -> Iterator[Input]:
        read = msgspec.structs.replace(read or ReadOptions(), streaming=True)
        if isinstance(self.writer, Continuer):
            lines = lines_from(source, read, self.manifest.settings.text)
            return (_prompt(number, line.text) for number, line in enumerate(lines, 1))
        return self._noting_unknown_fields(
            records_from(source, read.after(self.manifest.columns)), observer or Observer()
        )

    def batch_writer(
        self,
        is_piped: bool,
        *,
        grounding: bool | None = None,
        trace: bool = False,
        batch_size: int | None = None,
        **search: Any,
    ) -> BatchWriter:
        """A pipe that runs dry ends a batch."""
        if batch_size is not None and batch_size < 1:
            raise UserError("the batch size must be at least 1.")
        settings = self._settings(search, grounding)
        writer, grounded, memo = self.writer, settings.grounding.constrain, Memo()
        size = batch_size or self._batch_size(settings)

        def write(batch: list[Any]) -> list[Output]:
            with self.runtime.active(), packing(self._packs), no_cycle_collection():
                if isinstance(writer, Continuer):
                    return writer.write(batch, settings.search, trace)
                return writer.write(batch, settings.search, grounded, trace, size, memo)

        def batches(items: Iterable[Input]) -> Iterator[list[Any]]:
            read_ahead = size if batch_size or isinstance(writer, Continuer) else max(size, _READ_AHEAD)
            count = 0
            for batch in _batches(items, read_ahead, is_piped):
                if len(batch) > 1 and (count := count + len(batch)) >= _WORTH_COMPILING:
                    self._compile(settings)  # Here, so that the workers inherit it.
                yield batch

        # A pretrained model's time goes to large products, which threads share out well enough.
        workers = 1 if is_piped or batch_size or self.codec.checkpoint else self.runtime.cores
        return lambda items: in_forks(write, batches(items), workers)

    def compile(self) -> None:
        """Load the compiled search now, so that single records use it too. A large job does this itself."""
        self._compile(self.manifest.settings)

    def _compile(self, settings: Settings) -> None:
        if isinstance(self.writer, Writer):
            with self.runtime.active(), packing(self._packs):
                self.writer.compile(settings.search, settings.grounding.constrain)

    def _batch_size(self, settings: Settings) -> int:
        words = len(self.codec.vocabulary)
        if isinstance(self.writer, Writer) and self.writer.searcher.can_fuse(settings.search):
            words = self.writer.searcher.scored_words(settings.grounding.constrain)
        most = _MAX_TRANSFORMER_HYPOTHESES if self.codec.checkpoint else _MAX_HYPOTHESES
        hypotheses = min(most, _SCORES_PER_STEP // words)
        return hypotheses // max(settings.search.beam, settings.search.n_best, 4) or 1

    def trace(self, records: Records, texts: Sequence[str]) -> list[list[TokenTrace]]:
        """What the model makes of each token of given texts, with the chance that training would keep it."""
        if isinstance(self.writer, Continuer):
            raise UserError("a language model scores running text, with --input.")
        pairs = zip(records_from(records, ReadOptions().after(self.manifest.columns)), texts, strict=True)
        writer, traces = self.writer, []
        with self.runtime.active():
            for batch in chunked(pairs, _TEXTS_PER_BATCH):
                items = [Item.of(record, writer.auditor, self.codec) for record, _ in batch]
                given = [text for _, text in batch]
                traces += trace_given(writer.network, items, given, self.manifest.settings.training)
        return traces

    def _settings(self, search: dict[str, Any], grounding: bool | None) -> Settings:
        for name in search:
            if SECTION_OF.get(name) != "search":
                raise unknown("search setting", name, SearchSettings.__struct_fields__)
        settings = resolve(self.manifest.settings, None, None, search | {"grounding": grounding})
        if not settings.search.sample and any(search.get(name) is not None for name in _SAMPLING):
            raise UserError("--temperature, --top-p and --seed need --sample.")
        if settings.search.min_length > (settings.search.max_length or 10_000):
            raise UserError("the minimum length is above the maximum.")
        return settings

    def _noting_unknown_fields(self, records: Iterable[Record], observer: Observer) -> Iterator[Record]:
        known = {*self.codec.fields, *self._unused}
        most = len(known) + _NAMED_FIELDS
        for record in records:
            for fact in record.facts:
                if (name := field_name(fact.key)) not in known and len(known) < most:
                    known.add(name)
                    observer.note(f"The model never saw the field '{fact.key}', so no text states it.")
            yield record


def load(
    model: PathLike = DEFAULT_MODEL,
    *,
    require: Sequence[str] = (),
    optional: Sequence[str] = (),
    hardware: Hardware | None = None,
) -> Generator:
    """Open a model folder. `require` and `optional` override which fields every text must state."""
    runtime = Runtime.choose(hardware or Hardware())
    with runtime.own_random_state():
        stored = StoredModel.load(Path(model))
    return Generator(replace(stored, lexicon=stored.lexicon.with_required(require, optional)), runtime)


def _prompt(number: int, text: str) -> Prompt:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise UserError(f"prompt {number} is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters")
    return Prompt(number, text)


def _batches(items: Iterable[Input], size: int, is_piped: bool) -> Iterator[list[Any]]:
    batch = []
    for item in items:
        batch.append(item)
        if len(batch) == size or (is_piped and not input_is_waiting()):
            yield batch
            batch = []
    if batch:
        yield batch
