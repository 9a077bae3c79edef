"""A pretrained entailment model: does one text follow from another?"""

from collections.abc import Sequence

import torch

from nlgtool.auditing.questions import Answer
from nlgtool.config import Hardware
from nlgtool.errors import UserError
from nlgtool.models.checkpoints import opening
from nlgtool.parallel import chunked
from nlgtool.runtime.device import Runtime

_BATCH, _LONGEST = 32, 384  # Pairs, and tokens in a pair.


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
        if not {"entailment", "contradiction"} <= labels.keys():
            raise UserError(f"{name}: --judge needs a model with the labels entailment and contradiction.")
        if missing := loaded["missing_keys"]:  # They would be left random.
            raise UserError(f"{name}: its weights lack {min(missing)}. Name another with --judge.")
        self._model = model.to(self._runtime.device).eval()
        self._columns = [labels["entailment"], labels["contradiction"]]

    @torch.inference_mode()
    def ask(self, questions: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Answer]:
        """For each premise and hypothesis. They are batched by length, so that little is padding."""
        answers: dict[tuple[str, str], Answer] = {}
        with self._runtime.active(), self._runtime.autocast():
            for batch in chunked(sorted(set(questions), key=lambda pair: (len("".join(pair)), pair)), _BATCH):
                premises, hypotheses = map(list, zip(*batch, strict=True))
                inputs = self._tokens(
                    premises,
                    hypotheses,
                    padding=True,
                    pad_to_multiple_of=8,  # Kernels are compiled and kept for each shape.
                    truncation=True,
                    max_length=_LONGEST,
                    return_tensors="pt",
                )
                shares = self._model(**inputs.to(self._runtime.device)).logits.float().softmax(-1)
                answers |= dict(zip(batch, map(Answer._make, shares[:, self._columns].tolist()), strict=True))
        return answers
