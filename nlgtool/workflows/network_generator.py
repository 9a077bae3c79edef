"""A loaded model that has a network."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from nlgtool.collector import no_cycle_collection
from nlgtool.config import Hardware, SearchSettings, Settings
from nlgtool.data.outputs import Output, TokenTrace
from nlgtool.data.readers import ReadOptions
from nlgtool.data.record import MAX_TEXT_CHARACTERS, Record
from nlgtool.decoding.continuation import Continuer, Prompt
from nlgtool.decoding.item import Item
from nlgtool.decoding.searcher import Memo, Plan
from nlgtool.decoding.trace import trace_given
from nlgtool.decoding.writer import Writer
from nlgtool.errors import UserError
from nlgtool.models.folder import StoredModel
from nlgtool.models.language_model import LanguageModel
from nlgtool.observer import Observer
from nlgtool.parallel import chunked, in_forks
from nlgtool.runtime.device import Runtime
from nlgtool.runtime.products import Packs, packing
from nlgtool.workflows.generator import BatchWriter, Generator, batches, check_batch_size
from nlgtool.workflows.inputs import Records, lines_from, records_from
from nlgtool.workflows.wording import Wording, better, composer_steps_in

# Each step has a fixed cost, so batches are as large as memory comfortably allows.
_SCORES_PER_STEP, _MAX_HYPOTHESES, _MAX_TRANSFORMER_HYPOTHESES = 7_500_000, 1280, 320
_READ_AHEAD = 256  # Records are searched with others of like length among so many.
_WORTH_COMPILING = 500  # In records. Fewer are done before Numba has loaded.
_EVENED, _FEWEST_SHARED = 8, 4  # In batches.
_TEXTS_PER_BATCH = 64


class NetworkGenerator(Generator):
    """It writes texts for records or, if it is a language model, continues prompts."""

    def __init__(self, folder: Path, wording: Wording, hardware: Hardware):
        self.runtime = runtime = Runtime.choose(hardware)
        with runtime.own_random_state():
            model = StoredModel.load(folder)
        super().__init__(model.manifest, wording, hardware)
        self.manifest, self.codec = manifest, codec = model.manifest, model.codec
        network, self._packs = model.network.to(runtime.device), Packs()
        self.writer = (
            Continuer(network, codec, runtime)
            if isinstance(network, LanguageModel)
            else Writer(network, codec, wording.lexicon, manifest.longest_text, manifest.rare_tokens, runtime)
        )

    def items(self, source: Any, read: ReadOptions | None, observer: Observer | None) -> Iterator[Any]:
        if isinstance(self.writer, Writer):
            return super().items(source, read, observer)
        lines = lines_from(
            source, msgspec.structs.replace(read or ReadOptions(), streaming=True), self.settings.text
        )
        return (_prompt(number, line.text) for number, line in enumerate(lines, 1))

    def batch_writer(self, is_piped: bool, *, batch_size: int | None = None, **options: Any) -> BatchWriter:
        check_batch_size(batch_size)
        trace, writer, memo = bool(options.pop("trace", False)), self.writer, Memo()
        settings = self.settings_for(options)
        search, size = settings.search, batch_size or self._batch_size(settings)
        if search.writer == "phrasebook" or (search.writer == "auto" and self.wording.file):
            return super().batch_writer(is_piped, batch_size=batch_size, trace=trace, **options)
        plan = Plan(search, settings.grounding.constrain, size)

        def write(batch: list[Any]) -> list[Output]:
            with self.runtime.active(), packing(self._packs), no_cycle_collection():
                if isinstance(writer, Continuer):
                    return writer.write(batch, search, trace)
                outputs = writer.write(batch, plan, self.wording.vouch, trace, memo)
                if not (self.wording.learned and composer_steps_in(settings)):
                    return outputs
                return [self._better(*pair, search, trace) for pair in zip(batch, outputs, strict=True)]

        def compiled_batches(items: Iterable[Any]) -> Iterator[list[Any]]:
            read_ahead = size if batch_size or isinstance(writer, Continuer) else max(size, _READ_AHEAD)
            is_free = not (batch_size or is_piped) and isinstance(writer, Writer)
            count = 0
            for group in batches(items, read_ahead * (_EVENED if is_free else 1), is_piped):
                if len(group) > 1 and (count := count + len(group)) >= _WORTH_COMPILING:
                    self._compile(settings)  # Here, so that the workers inherit it.
                yield from _even_batches(group, read_ahead) if is_free else [group]

        # A pretrained model's time goes to large products, which threads share out well enough.
        workers = 1 if is_piped or batch_size or self.codec.checkpoint else self.runtime.cores
        return lambda items: in_forks(write, compiled_batches(items), workers)

    def _better(self, record: Record, searched: Output, search: SearchSettings, traced: bool) -> Output:
        best = better(searched, self.wording.composer, record, search.variants, search.max_characters)
        if traced and best.tokens is None and isinstance(self.writer, Writer) and best.text:
            item = Item.of(record, self.writer.compiled, self.codec)
            (tokens,) = trace_given(self.writer.network, [item], [best.text], self.settings.training)
            return msgspec.structs.replace(best, tokens=tokens)
        return best

    def compile(self) -> None:
        """Load the compiled search now, so that single records use it too. A large job does this itself."""
        self._compile(self.manifest.settings)

    def _compile(self, settings: Settings) -> None:
        if isinstance(self.writer, Writer):
            with self.runtime.active(), packing(self._packs):
                self.writer.compile(settings.search, settings.grounding.constrain)
            self.wording.prepare(composes=composer_steps_in(settings))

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
                items = [Item.of(record, writer.compiled, self.codec) for record, _ in batch]
                given = [text for _, text in batch]
                traces += trace_given(writer.network, items, given, self.manifest.settings.training)
        return traces

    def _known_fields(self) -> set[str]:
        return (
            super()._known_fields()
            if self.wording.file
            else {*self.codec.fields, *self.wording.lexicon.unused}
        )


def _even_batches(items: list[Any], most: int) -> list[list[Any]]:
    """Of one size and even in number, so that workers end together. How many there are plays no part."""
    count = math.ceil(len(items) / most)
    if len(items) >= _WORTH_COMPILING:
        count = max(_FEWEST_SHARED, count + count % 2)
    return [items[len(items) * at // count : len(items) * (at + 1) // count] for at in range(count)]


def _prompt(number: int, text: str) -> Prompt:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise UserError(f"prompt {number} is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters")
    return Prompt(number, text)
