"""The one error type for mistakes that the user can fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """A mistake in a file, flag or setting. The command line prints it and exits with 2."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> UserError:
    """An error for a name that is not among `choices`, with the nearest one if any is near."""
    choices = list(choices)
    nearest = get_close_matches(name, choices, n=1)
    listed = f"Choose from: {', '.join(choices[:40])}." if choices else "There are none."
    hint = f"Did you mean '{nearest[0]}'?" if nearest else listed
    return UserError(f"unknown {kind} '{name}'. {hint}")
