"""How a job tells its caller what is happening."""

import msgspec


class Sample(msgspec.Struct, frozen=True):
    record: str
    text: str


class Validation(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of the history. Losses are negative log likelihoods for each token."""

    step: int
    epoch: float
    seconds: float
    train_loss: float
    valid_loss: float
    kept: float  # The share of tokens that were not skipped.
    tokens_per_second: float
    refused_steps: int  # Their gradient was not finite.
    best: bool
    samples: list[Sample] = []  # They show records, so a model folder does not keep them.


class Observer:
    """Hears nothing. Subclass it to follow a job."""

    def note(self, message: str) -> None:
        """Something that the user should know."""

    def advanced(self, label: str, done: int, total: int | None) -> None:
        """So many things of the kind that `label` names are done. `total` is None until it is known."""

    def stepped(self, step: int, last: int | None) -> None:
        """A training step has ended. `last` is None until the run's length is known."""

    def validated(self, validation: Validation) -> None:
        """A line has been added to the history."""


def counted(count: int, one: str, several: str | None = None) -> str:
    """The count with words that agree with it. Give `several` unless it is `one` with an s."""
    return f"{count:,} {one if count == 1 else several or f'{one}s'}"
