"""A model and records to texts."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from nlgtool.config import DEFAULT_MODEL, SECTION_OF, Hardware, SearchSettings
from nlgtool.data.outputs import TABLE_SUFFIXES, Output, TokenTrace
from nlgtool.data.readers import ReadOptions
from nlgtool.data.record import Record, field_name
from nlgtool.decoding.trace import trace_given
from nlgtool.decoding.writer import Writer
from nlgtool.errors import UserError, unknown
from nlgtool.files import STANDARD_STREAM, PathLike, check_output, json_line, suffix_of, whole_file
from nlgtool.models.folder import StoredModel
from nlgtool.presets import resolve
from nlgtool.runtime.device import Runtime
from nlgtool.training.observer import Observer
from nlgtool.workflows.inputs import Records, path_of, records_from

# Each step has a fixed cost, so batches are as large as memory comfortably allows.
_SCORES_PER_STEP, _MAX_HYPOTHESES = 8_000_000, 3200
_SAMPLING = ("temperature", "top_p", "sample_seed")
_TEXTS_PER_BATCH = 64
_REMEMBERED_TEXTS = 1000


@dataclass
class GenerationSummary:
    records: int = 0
    flagged: int = 0
    missing: int = 0
    unsupported: int = 0
    truncated: int = 0
    empty: int = 0
    garbled: int = 0
    lacking: Counter[str] = field(default_factory=Counter)
    total_confidence: float = 0.0
    first_texts: Counter[str] = field(default_factory=Counter)

    def add(self, output: Output) -> None:
        self.records += 1
        self.flagged += output.flagged
        self.missing += bool(output.missing)
        self.unsupported += bool(output.unsupported)
        self.truncated += output.truncated
        self.empty += not output.text
        self.garbled += output.garbled
        self.lacking.update(output.lacking)
        self.total_confidence += output.confidence
        if self.records <= _REMEMBERED_TEXTS and output.text:
            self.first_texts[output.text] += 1

    @property
    def collapsed(self) -> bool:
        """Whether most records got one and the same text."""
        return max(self.first_texts.values(), default=0) > max(4, self.first_texts.total() / 2)


class Generator:
    """A loaded model."""

    def __init__(self, model: StoredModel, runtime: Runtime):
        self.manifest = model.manifest
        network = model.network.to(runtime.device)
        self.writer = Writer(network, model.codec, model.lexicon, model.manifest.longest_text, runtime)

    def generate(self, records: Records, **options: Any) -> list[Output]:
        """One output for each record, in order. The options are those of `stream`."""
        return list(self.stream(records, **options))

    def stream(
        self,
        records: Records,
        *,
        read: ReadOptions | None = None,
        grounding: bool | None = None,
        trace: bool = False,
        batch_size: int | None = None,
        observer: Observer | None = None,
        **search: Any,
    ) -> Iterator[Output]:
        """Outputs as they are made. `search` takes any search setting, such as `beam` or `n_best`."""
        for name in search:
            if SECTION_OF.get(name) != "search":
                raise unknown("search setting", name, SearchSettings.__struct_fields__)
        if batch_size is not None and batch_size < 1:
            raise UserError("the batch size must be at least 1.")
        settings = resolve(self.manifest.settings, None, None, search | {"grounding": grounding})
        if not settings.search.sample and any(search.get(name) is not None for name in _SAMPLING):
            raise UserError("--temperature, --top-p and --seed need --sample.")
        if settings.search.min_length > (settings.search.max_length or 10_000):
            raise UserError("the minimum length is above the maximum.")
        hypotheses = min(_MAX_HYPOTHESES, _SCORES_PER_STEP // len(self.writer.codec.vocabulary))
        size = batch_size or hypotheses // max(settings.search.beam, settings.search.n_best, 2) or 1
        read = msgspec.structs.replace(read or ReadOptions(), streaming=True)
        incoming = records_from(records, read.after(self.manifest.columns))
        incoming = self._noting_unknown_fields(incoming, observer or Observer())
        while batch := list(islice(incoming, size)):
            with self.writer.runtime.active():
                outputs = self.writer.write(batch, settings.search, settings.grounding.constrain, trace)
            yield from outputs

    def trace(self, records: Records, texts: Sequence[str]) -> list[list[TokenTrace]]:
        """What the model makes of each token of given texts, with the chance that training would keep it."""
        pairs = list(zip(records_from(records, self.manifest.columns), texts, strict=True))
        writer, training = self.writer, self.manifest.settings.training
        with writer.runtime.active():
            return [
                tokens
                for start in range(0, len(pairs), _TEXTS_PER_BATCH)
                for tokens in trace_given(
                    writer.network, writer.codec, pairs[start : start + _TEXTS_PER_BATCH], training
                )
            ]

    def _noting_unknown_fields(self, records: Iterable[Record], observer: Observer) -> Iterator[Record]:
        known = set(self.writer.codec.fields)
        for record in records:
            for fact in record.facts:
                if (name := field_name(fact.key)) not in known:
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


def generate(
    model: PathLike,
    input: Records,
    out: PathLike | None = None,
    *,
    require: Sequence[str] = (),
    optional: Sequence[str] = (),
    hardware: Hardware | None = None,
    overwrite: bool = False,
    **options: Any,
) -> GenerationSummary:
    """Write a JSON line for each record, to `out` or standard output. See `Generator.stream` for options."""
    out = STANDARD_STREAM if out is None else Path(out)
    if suffix_of(out) in TABLE_SUFFIXES or out.suffix == ".gz":
        raise UserError(f"{out}: outputs are plain JSON Lines. Choose a name that ends in .jsonl.")
    if out != STANDARD_STREAM:
        check_output(out, filter(None, (path_of(input), Path(model))), overwrite)
    generator = load(model, require=require, optional=optional, hardware=hardware)
    summary = GenerationSummary()
    with nullcontext(sys.stdout.buffer) if out == STANDARD_STREAM else whole_file(out) as stream:
        for output in generator.stream(input, **options):
            stream.write(json_line(output))
            summary.add(output)
        stream.flush()
    return summary
