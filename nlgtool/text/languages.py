"""Language codes, and guessing a text's language."""

from functools import cache

from nlgtool.errors import UserError
from nlgtool.text.mecab import language_of

_SAMPLE = 5_000  # Characters.
_CONVINCING = 7.0  # In nats.


def check_language(code: str | None) -> None:
    if code is None:
        return
    from babel.core import Locale, get_global

    name = language_of(code)
    if name not in Locale("en").languages and name not in get_global("language_aliases"):
        raise UserError(
            f"--lang takes a language's code, such as en or de, not '{code}'. It may be left out."
        )


def guess_language(text: str, usual: str = "en") -> str:
    """A few words prove little, so `usual` stands unless the evidence against it is strong."""
    import py3langid

    scores = dict(py3langid.rank(text[:_SAMPLE]))
    best = next(language for language in scores if has_locale(language))
    return str(best) if scores[best] - scores.get(usual, scores[best]) > _CONVINCING else usual


@cache
def has_locale(language: str) -> bool:
    from babel.localedata import exists

    return exists(language)
