"""Prompts in, the rest of their lines out."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import torch
from torch import Tensor

from nlgtool.config import SearchSettings, TextSettings
from nlgtool.data.outputs import Candidate, Output, TokenTrace, truncation
from nlgtool.data.running_text import Line, line_of
from nlgtool.decoding.proposals import Stepwise, most_likely, no_repeats
from nlgtool.decoding.sampling import sampler
from nlgtool.decoding.search import Beams, Hypothesis, Search
from nlgtool.encoding.arrays import Ragged
from nlgtool.encoding.codec import Codec
from nlgtool.encoding.stream import encode_words
from nlgtool.encoding.words import WordReader
from nlgtool.models.language_model import LanguageModel
from nlgtool.observer import Observer
from nlgtool.runtime.device import Runtime
from nlgtool.runtime.kernels import IMPOSSIBLE
from nlgtool.text.mecab import japanese_words, uses_mecab
from nlgtool.text.tokens import Surface, join_with_spans, surface
from nlgtool.text.vocabulary import END, START
from nlgtool.text.words import Span


class Prompt(NamedTuple):
    id: str | int
    text: str


class Continuer:
    def __init__(self, network: LanguageModel, codec: Codec, runtime: Runtime):
        self.network, self.codec, self.runtime = network, codec, runtime

    @torch.inference_mode()
    def write(self, prompts: Sequence[Prompt], settings: SearchSettings, traced: bool) -> list[Output]:
        beam = settings.n_best if settings.sample else max(settings.beam, settings.n_best)
        settings = msgspec.structs.replace(settings, beam=beam)
        pick = (
            sampler(settings, [prompt.id for prompt in prompts]) if settings.sample else most_likely(2 * beam)
        )
        bans = [_no_symbols, no_repeats(settings.block_repeats)]
        reader = WordReader(
            TextSettings(pretokenized=self.codec.pretokenized, lang=self.codec.lang), None, Observer()
        )
        stream = encode_words(reader.whole(map(self._line, prompts)), self.codec)
        lines = Ragged.of_column([line[:-1].tolist() for line in stream.lines()])
        prompts_BSC = torch.from_numpy(lines.padded()).to(self.runtime.device)
        with self.runtime.autocast(rows=len(prompts) * beam):
            proposer = Stepwise(self.network, self.network.start(prompts_BSC), prompts_BSC.device, bans, pick)
            found = Search(settings, settings.max_length or 100).run(proposer, len(prompts))
            found = [sorted(some, key=lambda one: one.place) if settings.sample else some for some in found]
            scores = (
                self._rescored(prompts_BSC, [some[0].tokens for some in found])
                if traced
                else [None] * len(found)
            )
        return [self._output(*parts, settings) for parts in zip(prompts, found, scores, strict=True)]

    def _line(self, prompt: Prompt) -> Line:
        """A model of Japanese that came in words needs its prompts in words too."""
        needs_spaces = self.codec.pretokenized and uses_mecab(self.codec.lang)
        return line_of(" ".join(japanese_words(prompt.text)) if needs_spaces else prompt.text)

    def _output(
        self,
        prompt: Prompt,
        found: list[Hypothesis],
        scores: list[tuple[float, str | None]] | None,
        settings: SearchSettings,
    ) -> Output:
        best, listed = found[0], found[: settings.n_best]
        text, spans = self._joined(prompt.text, best.tokens)
        tokens = None
        if scores is not None:
            tokens = [
                TokenTrace(text[start:end], start, end, probability, probability, tag=tag)
                for (start, end), (probability, tag) in zip(spans, scores, strict=False)
            ]
        candidates = [
            Candidate(self._joined(prompt.text, one.tokens)[0], one.log_prob, [], []) for one in listed
        ]
        return Output.of(
            prompt.id,
            text,
            round(math.exp(best.log_prob / (len(best.tokens) + 1)), 4),
            [truncation(text)] if len(best.tokens) == settings.max_length else [],
            candidates=candidates if settings.n_best > 1 else None,
            tokens=tokens,
            continuation=text[len(prompt.text) :].lstrip(),
        )

    def _joined(self, prompt: str, tokens: Sequence[int]) -> tuple[str, list[Span]]:
        """The prompt stays as it was typed. The spans are those of the new tokens."""
        vocabulary = self.codec.vocabulary
        opening = [Surface(prompt, glues_right=surface(prompt[-1]).glues_right)] if prompt else []
        surfaces = [*opening, *(vocabulary.surfaces[token] for token in tokens)]
        text, spans = join_with_spans(vocabulary.recase(surfaces, [bool(prompt), *[False] * len(tokens)]))
        return text, spans[len(opening) :]

    def _rescored(
        self, prompts_BSC: Tensor, texts: Sequence[list[int]]
    ) -> list[list[tuple[float, str | None]] | None]:
        """Each token's probability, and the tag that the model gives it."""
        tokens_BT = torch.from_numpy(Ragged.of_column([[START, *text] for text in texts]).padded()[..., 0])
        tokens_BT, tags = tokens_BT.to(prompts_BSC.device), self.network.core.tags
        state = self.network.start(prompts_BSC)
        rows = [list[tuple[float, str | None]]() for _ in texts]
        for previous_B1, next_B1 in zip(tokens_BT.split(1, 1), tokens_BT.split(1, 1)[1:], strict=False):
            log_probs_B1V, state = self.network.step(previous_B1, state)
            chosen = tags.choose(state.carried["tag_logits"], next_B1)[:, 0].tolist() if tags else None
            for index, log_prob in enumerate(log_probs_B1V[:, 0].gather(1, next_B1)[:, 0].tolist()):
                rows[index].append((math.exp(log_prob), self.codec.tags[chosen[index]] if chosen else None))
        return list(rows)


def _no_symbols(log_probs_BKW: Tensor, beams: Beams) -> None:
    """Finished text has no unknown word and no number symbol. The end mark is the last of the symbols."""
    log_probs_BKW[..., :END] = IMPOSSIBLE
