"""A pretrained entailment model: does one text follow from another?"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from nlgtool.auditing.judging.hearing import Answer, Question
from nlgtool.config import Hardware
from nlgtool.errors import UserError
from nlgtool.models.checkpoints import opening
from nlgtool.parallel import chunked
from nlgtool.runtime.device import Runtime
from nlgtool.text.mecab import language_of

_BATCH, _LONGEST = 32, 512  # Pairs, and tokens in a pair.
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
        self._model = model.to(self._runtime.device).eval()
        self._entailed, self._contradicted = entailed[0], labels.get("contradiction")
        positions = getattr(model.config, "max_position_embeddings", _LONGEST)
        self._longest = min(self._tokens.model_max_length, positions, _LONGEST)
        self._languages = _languages_of(folder)

    def knows(self, language: str) -> bool:
        return not self._languages.isdisjoint((language, "multilingual"))

    @torch.inference_mode()
    def ask(self, questions: Sequence[Question]) -> dict[Question, Answer]:
        """They are batched by length, so that little is padding."""
        ordered = sorted(set(questions), key=lambda pair: (len("".join(pair)), pair))
        with self._runtime.active(), self._runtime.autocast():
            answers = [answer for batch in chunked(ordered, _BATCH) for answer in self._answers(batch)]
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
        shares = self._model(**inputs.to(self._runtime.device)).logits.float().softmax(-1).tolist()
        for own, length in zip(shares, lengths, strict=True):
            # A model with two labels does not tell what is false from what is unproven.
            contradicted = 0.0 if self._contradicted is None else own[self._contradicted]
            yield Answer(own[self._entailed], contradicted, length < self._longest)


def _languages_of(folder: Path) -> set[str]:
    """Those that its model card lists, or else English."""
    from huggingface_hub import metadata_load

    card = folder / "README.md"
    listed = ((metadata_load(card) if card.is_file() else None) or {}).get("language") or "en"
    return {language_of(str(code)) for code in ([listed] if isinstance(listed, str) else listed)}
