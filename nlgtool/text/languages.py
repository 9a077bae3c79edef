"""Language codes."""

from nlgtool.errors import UserError
from nlgtool.text.mecab import language_of


def check_language(code: str | None) -> None:
    if code is None:
        return
    from babel.core import Locale, get_global

    name = language_of(code)
    if name not in Locale("en").languages and name not in get_global("language_aliases"):
        raise UserError(
            f"--lang takes a language's code, such as en or de, not '{code}'. It may be left out."
        )
