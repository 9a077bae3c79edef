"""Generation's name for the pool in `nlgtool.parallel`."""

from nlgtool.parallel import in_forks

__all__ = ["in_forks"]
