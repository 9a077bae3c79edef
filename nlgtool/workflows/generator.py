"""A loaded model or phrasebook, for the Python API. Nothing here imports torch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from nlgtool.config import SECTION_OF, Hardware, SearchSettings, Settings
from nlgtool.data.outputs import Output, TokenTrace
from nlgtool.data.readers import ReadOptions, columns_of
from nlgtool.data.record import KEY, Record, field_name
from nlgtool.effects import refuse_idle
from nlgtool.encoding.manifest import ModelManifest
from nlgtool.errors import UserError, unknown
from nlgtool.files import STANDARD_STREAM, input_is_waiting
from nlgtool.folders import Content
from nlgtool.observer import Observer
from nlgtool.parallel import in_forks, usable_cores
from nlgtool.presets import resolve
from nlgtool.workflows.inputs import Lines, Records, path_of, records_from
from nlgtool.workflows.wording import Wording

_SAMPLING = ("temperature", "top_p", "sample_seed")
_FOR_ANY_WRITER = ("writer", "variants", "max_characters")
_NAMED_FIELDS = 100
_COMPOSED_TOGETHER = 2000
Written = tuple[list[Any], list[Output]]  # A batch of inputs, with their outputs.
BatchWriter = Callable[[Iterable[Any]], Iterator[Written]]


class Generator:
    """It composes texts from a phrasebook. A model with a network has a subclass."""

    def __init__(self, manifest: ModelManifest | None, wording: Wording, hardware: Hardware):
        self.wording, self._hardware = wording, hardware
        self.settings = manifest.settings if manifest else Settings()
        self.columns = manifest.columns if manifest else ReadOptions()
        self.content: Content = manifest.content if manifest else "records"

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

    def items(self, source: Any, read: ReadOptions | None, observer: Observer | None) -> Iterator[Any]:
        read = msgspec.structs.replace(read or ReadOptions(), streaming=True).after(self.columns)
        records, observer = records_from(source, read), observer or Observer()
        if self.wording.file:
            records = self._fitted(records, path_of(source), read)
        elif self.wording.learned is None:
            observer.note(
                "This model has no phrasebook, so its wording is not verified. Train it again for one."
            )
        return self._noting_unknown_fields(records, observer)

    def batch_writer(self, is_piped: bool, *, batch_size: int | None = None, **options: Any) -> BatchWriter:
        """A pipe that runs dry ends a batch."""
        check_batch_size(batch_size)
        search = self.settings_for({key: value for key, value in options.items() if key != "trace"}).search
        if search.writer == "network":
            raise UserError(
                "there is no network to write with. `nlgtool train-nlg` trains one from enough examples."
            )
        idle = {name: value or None for name, value in options.items() if name not in _FOR_ANY_WRITER}
        refuse_idle("when the phrasebook writes", idle)

        def write(batch: list[Record]) -> list[Output]:
            composer = self.wording.composer
            return [composer.write(record, search.variants, search.max_characters) for record in batch]

        workers = 1 if is_piped or batch_size else usable_cores(self._hardware.threads)
        return lambda items: in_forks(
            write, batches(items, batch_size or _COMPOSED_TOGETHER, is_piped), workers
        )

    def compile(self) -> None:
        """Only a network's search has compiled code to load."""

    def trace(self, records: Records, texts: Sequence[str]) -> list[list[TokenTrace]]:
        """Only a network has tokens to tell of."""
        return [[] for _ in texts]

    def settings_for(self, options: dict[str, Any]) -> Settings:
        for name in options.keys() - {"grounding"}:
            if SECTION_OF.get(name) != "search":
                raise unknown("search setting", name, SearchSettings.__struct_fields__)
        settings = resolve(self.settings, None, None, options)
        if not settings.search.sample and any(options.get(name) is not None for name in _SAMPLING):
            raise UserError("--temperature, --top-p and --seed need --sample.")
        if settings.search.min_length > (settings.search.max_length or 10_000):
            raise UserError("the minimum length is above the maximum.")
        return settings

    def _fitted(self, records: Iterator[Record], path: Path | None, read: ReadOptions) -> Iterator[Record]:
        """The user's phrasebook is checked against a table's header, or else against the first record."""
        first = list(islice(records, 1))
        header = columns_of(path, read) if path else None
        keys = (*(header or ()), *(fact.key for one in first for fact in one.facts))
        self.wording.fit(list(dict.fromkeys(map(field_name, keys))), is_complete=header is not None)
        return chain(first, records)

    def _noting_unknown_fields(self, records: Iterable[Record], observer: Observer) -> Iterator[Record]:
        known = self._known_fields()
        most, source = (
            len(known) + _NAMED_FIELDS,
            "phrasebook has no sentence for" if self.wording.file else "model never saw",
        )
        keys = set[str]()
        for record in records:
            for fact in () if len(known) >= most or keys.issuperset(map(KEY, record.facts)) else record.facts:
                keys.add(fact.key)
                if (name := field_name(fact.key)) not in known and len(known) < most:
                    known.add(name)
                    observer.note(f"The {source} the field '{fact.key}', so no text states it.")
            yield record

    def _known_fields(self) -> set[str]:
        return self.wording.fields


def check_batch_size(size: int | None) -> None:
    if size is not None and size < 1:
        raise UserError("the batch size must be at least 1.")


def batches(items: Iterable[Any], size: int, is_piped: bool) -> Iterator[list[Any]]:
    batch = []
    for item in items:
        batch.append(item)
        if len(batch) == size or (is_piped and not input_is_waiting()):
            yield batch
            batch = []
    if batch:
        yield batch
