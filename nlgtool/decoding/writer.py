"""Records in, checked texts out. A record whose every text has a fault gets one more, wider search."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from msgspec.structs import replace

from nlgtool.config import SearchSettings
from nlgtool.data.outputs import Candidate, Output, Verdict, truncation
from nlgtool.data.record import Record
from nlgtool.decoding.constraints import NoRepeats, Permits
from nlgtool.decoding.coverage import SlotTokens
from nlgtool.decoding.drafts import Draft, chosen_drafts, least_faulty
from nlgtool.decoding.item import Item
from nlgtool.decoding.sampling import sampler
from nlgtool.decoding.search import NOTHING, Constraint, Search, most_likely
from nlgtool.decoding.trace import Row, force, source_tensor, trace
from nlgtool.encoding.codec import Codec
from nlgtool.grounding.findings import confidence, findings_in
from nlgtool.grounding.lexicon import Lexicon
from nlgtool.grounding.reading import Auditor
from nlgtool.models.interface import GeneratorNetwork
from nlgtool.parallel import chunked
from nlgtool.runtime.device import Runtime
from nlgtool.text.vocabulary import END

_PADDED_TOKENS = 25_000
_WIDER_BEAM = 20
_URGE = 2.0  # In the wider search, what each field that is still unsaid costs, in log probability.


class Writer:
    def __init__(
        self,
        network: GeneratorNetwork[Any],
        codec: Codec,
        lexicon: Lexicon,
        longest_text: int,
        runtime: Runtime,
    ):
        self.network, self.auditor, self._codec, self._runtime = network, Auditor(lexicon), codec, runtime
        self._slot_tokens = SlotTokens(codec.vocabulary, self.auditor)
        self._permits = {
            grounded: Permits(codec.vocabulary, self.auditor if grounded else None, codec.has_whole_words)
            for grounded in (False, True)
        }
        self._usual_max_length = longest_text * 3 // 2 + 10

    @torch.inference_mode()
    def write(
        self, records: Sequence[Record], settings: SearchSettings, grounded: bool, traced: bool, together: int
    ) -> list[Output]:
        """One output for each record. A record with nothing that the model can read gets empty text."""
        settings = replace(
            settings,
            beam=max(settings.beam, settings.n_best) if grounded or not settings.sample else settings.n_best,
            max_length=settings.max_length or max(self._usual_max_length, settings.min_length),
        )
        items = [Item.of(record, self.auditor, self._codec) for record in records]
        outputs: dict[int, Output] = {}
        for places in _groups(items, together):
            written = self._outputs([items[place] for place in places], settings, grounded, traced)
            outputs.update(zip(places, written, strict=True))
        return [
            outputs.get(place) or _output(item, [Draft.of(item, NOTHING, settings)], None, settings, False)
            for place, item in enumerate(items)
        ]

    def _outputs(
        self, items: list[Item], settings: SearchSettings, grounded: bool, traced: bool
    ) -> list[Output]:
        drafts = self._search(items, settings, grounded, urge=0)
        faulty = [at for at, found in enumerate(drafts) if grounded and found[-1].severity]
        # Against a mean log probability, no amount of rambling would cost as much as an omission.
        wider = replace(settings, beam=max(settings.beam, _WIDER_BEAM), length_penalty=0.0)
        wider = replace(wider, sample=False, consensus=False, rerank=True)
        for places in chunked(faulty, math.ceil(len(items) * settings.beam / wider.beam)):
            retried = self._search([items[at] for at in places], wider, grounded, _URGE)
            for at, found in zip(places, retried, strict=True):
                drafts[at] = least_faulty(drafts[at] + found, settings.n_best)
        rows: Sequence[Row | None] = [None] * len(items)
        if traced or settings.threshold:
            source = source_tensor([item.encoded for item in items], self._runtime.device)
            with self._runtime.autocast(rows=len(items)):
                rows = force(self.network, source, [[*own[0].hypothesis.tokens, END] for own in drafts])
        return [_output(*parts, settings, traced) for parts in zip(items, drafts, rows, strict=True)]

    def _search(
        self, items: Sequence[Item], settings: SearchSettings, grounded: bool, urge: float
    ) -> list[list[Draft]]:
        source = source_tensor([item.encoded for item in items], self._runtime.device)
        width = len(self._codec.vocabulary) + source.size(1)
        bans = self._permits[grounded].bans(items, width, source.device)
        constraints: list[Constraint] = [bans, NoRepeats(settings.block_repeats)]
        if settings.sample:
            pick = sampler(settings, [item.reader.record.id for item in items])
        else:
            pick = most_likely(2 * settings.beam)
            constraints += [self._slot_tokens.coverage(items, width, urge)] if grounded else []
        runners_up = settings.consensus or settings.rerank
        with self._runtime.autocast(rows=len(items) * settings.beam):
            found = Search(settings, settings.max_length or 0, constraints, pick, runners_up).run(
                self.network, source
            )
        return chosen_drafts(items, [hypotheses or [NOTHING] for hypotheses in found], settings, grounded)


def _output(
    item: Item, drafts: list[Draft], row: Row | None, settings: SearchSettings, traced: bool
) -> Output:
    (hypothesis, reading, findings), tokens = drafts[0], None
    if row:
        ids, limit = hypothesis.tokens, settings.threshold
        kept = [at for at in range(len(ids)) if not limit or math.exp(row["log_confidence"][at]) > limit]
        text, spans = item.written([ids[at] for at in kept])
        if text != reading.text:
            findings = findings_in(reading := item.reader.read(text))
            findings += [truncation(text)] * (len(ids) == settings.max_length)
        if traced:
            tokens = trace(item, text, dict(zip(kept, spans, strict=True)), row, findings)
    candidates = [
        Candidate(one.reading.text, one.hypothesis.log_prob, *Verdict.of(one.reading.text, one.findings))
        for one in drafts[: len(drafts) * (settings.n_best > 1)]
    ]
    sureness = confidence(reading, findings)
    record_id = item.reader.record.id
    return Output.of(
        record_id, reading.text, sureness, findings, candidates=candidates or None, tokens=tokens
    )


def _groups(items: Sequence[Item], most: int) -> Iterator[list[int]]:
    """The places of the readable records, by length, so that long records do not pad the short ones."""
    lengths = {place: len(item.encoded.rows) for place, item in enumerate(items) if item.is_readable}
    size, group = math.ceil(len(items) / math.ceil(len(items) / most)), list[int]()
    for place in sorted(lengths, key=lengths.__getitem__):
        if len(group) == size or (group and lengths[place] * (len(group) + 1) > _PADDED_TOKENS):
            yield group
            group = []
        group.append(place)
    if group:
        yield group
