"""How a job tells its caller what is happening."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nlgtool.training.checkpoint import Validation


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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
