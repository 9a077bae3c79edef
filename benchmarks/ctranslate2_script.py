"""Runs in the peers' environment, and reports CTranslate2's seconds with an int8 Transformer.

It takes only Transformers. With the length fixed, random weights give it the same work as trained ones.
"""

import sys
import time
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np

HEADS = 4
BATCHES = (32, 128)


def build(width: int, vocabulary: list[str], folder: Path) -> None:
    spec = ctranslate2.specs.TransformerSpec.from_config((1, 1), HEADS)
    rng = np.random.default_rng(0)

    def fill(part: Any, rows: int, columns: int = width) -> None:
        part.weight = rng.normal(0, columns**-0.5, (rows, columns)).astype(np.float32)

    stack = [*spec.encoder.layer, *spec.decoder.layer]
    attentions = [layer.attention for layer in spec.decoder.layer]
    blocks = [*attentions, *(block for layer in stack for block in (layer.self_attention, layer.ffn))]
    for block in (spec.encoder, spec.decoder, *blocks):
        block.layer_norm.gamma, block.layer_norm.beta = np.ones(width, "f4"), np.zeros(width, "f4")
    for layer in stack:
        for part, rows in zip(layer.self_attention.linear, (3 * width, width), strict=True):
            fill(part, rows)
        fill(layer.ffn.linear_0, 2 * width)
        fill(layer.ffn.linear_1, width, 2 * width)
    for attention in attentions:
        for part, rows in zip(attention.linear, (width, 2 * width, width), strict=True):
            fill(part, rows)
    for table in (spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection):
        fill(table, len(vocabulary))
    spec.register_source_vocabulary(vocabulary)
    spec.register_target_vocabulary(vocabulary)
    spec.validate()
    spec.optimize("int8")
    folder.mkdir(exist_ok=True)
    spec.save(str(folder))


def main() -> None:
    sources = [line.split() for line in Path(sys.argv[1]).read_text("utf-8").splitlines()]
    width, words, beam, length, workers = map(int, sys.argv[2:])
    build(width, ["<unk>", "<s>", "</s>", *map(str, range(words - 3))], Path("ctranslate2"))
    peer = ctranslate2.Translator("ctranslate2", compute_type="int8", inter_threads=workers, intra_threads=1)
    search = {"beam_size": beam, "min_decoding_length": length, "max_decoding_length": length}

    def seconds(batch: int) -> float:
        began = time.perf_counter()
        peer.translate_batch(sources, max_batch_size=batch, **search)
        return time.perf_counter() - began

    print(min(map(seconds, BATCHES)), file=sys.stderr)


if __name__ == "__main__":
    main()
