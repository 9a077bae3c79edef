"""SentencePiece, used to cut words and unspaced runs into pieces that join back unchanged."""

import io
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from nlgtool.config import TextSettings
from nlgtool.text.tokens import Splitter, Tokenizer


def learn_subwords(texts: Iterable[tuple[str, int]], settings: TextSettings) -> bytes | None:
    """From texts with their counts. If there are more characters than `subwords`, each gets a piece."""
    if not settings.subwords:
        return None
    import sentencepiece

    tokenizer = Tokenizer(settings.pretokenized, lambda run: [run], settings.lang)
    runs = Counter[str]()
    for text, count in texts:
        for unit in tokenizer.units(text):
            runs[unit.piece] += count
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{run}\t{count}" for run, count in sorted(runs.items())),
        input_format="tsv",
        model_writer=model,
        model_type="bpe",
        vocab_size=max(settings.subwords, len(set("".join(runs))) + 3),
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        add_dummy_prefix=False,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


def subword_splitter(model: bytes) -> Splitter:
    import sentencepiece

    processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    @lru_cache(maxsize=1 << 16)
    def split(run: str) -> list[str]:
        pieces: list[str] = processor.encode(run, out_type=str)
        return pieces if "".join(pieces) == run else [run]

    return split
