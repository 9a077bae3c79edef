"""SentencePiece, used to cut words and unspaced runs into pieces that join back unchanged."""

import io
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache

from nlgtool.text.tokens import Tokenizer


def learn_subwords(texts: Iterable[str], ceiling: int, pretokenized: bool) -> bytes:
    """Learn at most `ceiling` pieces, or one for each character if there are more characters than that."""
    import sentencepiece

    tokenizer = Tokenizer(pretokenized, subwords=lambda run: [run])
    runs = Counter(unit.piece for text in texts for unit in tokenizer.units(text))
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{run}\t{count}" for run, count in sorted(runs.items())),
        input_format="tsv",
        model_writer=model,
        model_type="bpe",
        vocab_size=max(ceiling, len(set("".join(runs))) + 3),
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        add_dummy_prefix=False,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


def subword_splitter(model: bytes) -> Callable[[str], list[str]]:
    import sentencepiece

    processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    @lru_cache(maxsize=1 << 16)
    def split(run: str) -> list[str]:
        pieces: list[str] = processor.encode(run, out_type=str)
        return pieces if "".join(pieces) == run else [run]

    return split
