"""A checkpoint's name to a folder with its files. Only a first use needs the network."""

from contextlib import suppress
from pathlib import Path

from nlgtool.config import DEFAULT_JUDGE

# The audit's thresholds were measured with these weights.
_REVISIONS = {DEFAULT_JUDGE: "a150876415327c80daeff35ca6f68f5ed8cf5c24"}
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # Only the first kind that it has is fetched.
_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model", "*.spm")
_SETTINGS = ("*.json", "*.jinja", "*.txt", "*.codes", "README.md")  # The last lists its languages.


def checkpoint_folder(name: str) -> Path:
    """Given a folder, `transformers` asks the hub for nothing: neither updates nor converted weights."""
    if Path(name).is_dir():
        return Path(name)
    if name.startswith(".") or Path(name).is_absolute():
        raise FileNotFoundError("There is no such folder.")
    with suppress(FileNotFoundError):
        cached = _snapshot(name, local_files_only=True)
        # Another program may have fetched the weights alone.
        if any(any(cached.glob(pattern)) for pattern in _VOCABULARIES):
            return cached
    return _snapshot(name, local_files_only=False)


def _snapshot(name: str, local_files_only: bool) -> Path:
    from huggingface_hub import snapshot_download

    for weights in _WEIGHTS:
        folder = snapshot_download(
            name,
            revision=_REVISIONS.get(name),
            allow_patterns=[*_SETTINGS, *_VOCABULARIES, weights],
            ignore_patterns="*/*",
            local_files_only=local_files_only,
        )
        if any(Path(folder).glob(weights)):
            return Path(folder)
    raise FileNotFoundError("It has no weights for PyTorch.")
