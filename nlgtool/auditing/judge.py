"""A pretrained entailment model: does one text follow from another?"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

from nlgtool.auditing.judging.hearing import Answer, Question
from nlgtool.config import Hardware
from nlgtool.errors import UserError
from nlgtool.models import deberta
from nlgtool.models.checkpoints import opening
from nlgtool.runtime.device import Runtime
from nlgtool.text.mecab import language_of

_LONGEST = 512  # Tokens in a pair.
_CPU_BATCH, _GPU_BATCH = 4000, 50_000  # In characters. On a processor, a batch should stay in its cache.
_ENTAILED = ("entailment", "supported", "consistent")


class Judge:
    def __init__(self, name: str, hardware: Hardware):
        self._runtime = Runtime.choose(hardware)
        try:
            with opening(name) as (transformers, folder):
                self._tokens = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
                model, loaded = transformers.AutoModelForSequenceClassification.from_pretrained(
                    folder,
                    trust_remote_code=False,
                    output_loading_info=True,
                    use_kernels=False,
                    dtype=torch.float32,
                )
        except UserError as error:
            raise UserError(
                f"{error} Name another with --judge, or use only rules with --judge none."
            ) from error
        labels = {label.lower(): index for index, label in model.config.id2label.items()}
        if not (entailed := [labels[label] for label in _ENTAILED if label in labels]):
            raise UserError(f"{name}: --judge needs a model with one of the labels {', '.join(_ENTAILED)}.")
        if missing := loaded["missing_keys"]:  # They would be left random.
            raise UserError(f"{name}: its weights lack {min(missing)}. Name another with --judge.")
        self._entailed, self._contradicted = entailed[0], labels.get("contradiction")
        positions = getattr(model.config, "max_position_embeddings", _LONGEST)
        self._longest = min(self._tokens.model_max_length, positions, _LONGEST)
        self._languages = _languages_of(folder)
        self._logits = self._forward_pass(model.to(self._runtime.device).eval())

    def _forward_pass(self, model: Any) -> Callable[..., torch.Tensor]:
        def plain(**inputs: torch.Tensor) -> torch.Tensor:
            with self._runtime.autocast():
                return model(**inputs).logits

        if not deberta.is_supported(model.config):
            return plain
        with self._runtime.active():
            return deberta.Deberta(model, torch.bfloat16 if self._runtime.bf16 else torch.float32, _LONGEST)

    def knows(self, language: str) -> bool:
        return not self._languages.isdisjoint((language, "multilingual"))

    @torch.inference_mode()
    def ask(self, questions: Sequence[Question]) -> dict[Question, Answer]:
        """They are batched by length, so that little is padding."""
        ordered = sorted(set(questions), key=lambda pair: (len("".join(pair)), pair))
        size = _CPU_BATCH if self._runtime.device.type == "cpu" else _GPU_BATCH
        with self._runtime.active():
            answers = [answer for batch in _batches(ordered, size) for answer in self._answers(batch)]
        return dict(zip(ordered, answers, strict=True))

    def _answers(self, questions: Sequence[Question]) -> Iterator[Answer]:
        premises, hypotheses = map(list, zip(*questions, strict=True))
        inputs = self._tokens(
            premises,
            hypotheses,
            padding=True,
            pad_to_multiple_of=8,  # Kernels are compiled and kept for each shape.
            truncation=True,
            max_length=self._longest,
            return_tensors="pt",
        )
        lengths = inputs["attention_mask"].sum(-1).tolist()
        shares = self._logits(**inputs.to(self._runtime.device)).float().softmax(-1).tolist()
        for own, length in zip(shares, lengths, strict=True):
            # A model with two labels does not tell what is false from what is unproven.
            contradicted = 0.0 if self._contradicted is None else own[self._contradicted]
            yield Answer(own[self._entailed], contradicted, length < self._longest)


def _batches(ordered: Sequence[Question], size: int) -> Iterator[Sequence[Question]]:
    """Each has a power of two of them, so that few shapes occur."""
    start = 0
    while start < len(ordered):
        fitting = min(size // (1 + len("".join(ordered[start]))), len(ordered) - start)
        count = 1 << max(0, fitting.bit_length() - 1)
        yield ordered[start : start + count]
        start += count


def _languages_of(folder: Path) -> set[str]:
    """Those that its model card lists, or else English."""
    from huggingface_hub import metadata_load

    card = folder / "README.md"
    listed = ((metadata_load(card) if card.is_file() else None) or {}).get("language") or "en"
    return {language_of(str(code)) for code in ([listed] if isinstance(listed, str) else listed)}
