"""The small words of a language, and the stems of the rest."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from nlgtool.auditing.english import word_set

_UNINFLECTED = 5  # Letters. They stand for the stem in a language that has no stemmer.
YES = word_set("yes y true ja sí si oui sim да 是 有 はい あり")
NO = word_set("no n false none nein nee non não нет 否 无 没有 いいえ なし")


class Grammar(NamedTuple):
    """Words are as `words_of` gives them, and `_` joins two. With no negators, negation is not checked."""

    negators: frozenset[str] = frozenset()
    leading: frozenset[str] = frozenset()  # The negators that bear only on what follows them.
    affirming: frozenset[str] = frozenset()  # After a negator, they undo it.
    doubting: frozenset[str] = frozenset()  # Beside a negator, they deny a need or a wish, not the thing.
    hedges: frozenset[str] = frozenset()  # In its phrase, a thing is only possible, wanted or compared.
    supposing: frozenset[str] = frozenset()  # The rest of its clause is only supposed, or asked about.
    joiners: frozenset[str] = frozenset()  # Between the items of a list, or two clauses.
    alternatives: frozenset[str] = frozenset()  # The joiners that carry a negation on.
    turns: frozenset[str] = frozenset()  # They open a new clause.
    verbs: frozenset[str] = frozenset()  # With pronouns. After a joiner they open a new clause.
    permitting: frozenset[str] = frozenset()  # They say only that a thing is there, or is allowed.
    function_words: frozenset[str] = frozenset()


def _grammar(**listed: str) -> Grammar:
    sets = {name: word_set(words) for name, words in listed.items()}
    sets["negators"] |= sets["leading"]
    sets["joiners"] |= sets["alternatives"]
    sets["function_words"] |= sets["joiners"] | sets["turns"]
    return Grammar(**sets)


_GRAMMARS = {
    "en": _grammar(
        negators="not never cannot unavailable absent missing lacking forbidden prohibited banned unsuitable",
        leading="no non without neither nor lack lacks lacked absence excludes rather_than instead_of",
        affirming="only just far than",
        doubting="would wouldn could couldn will need needed necessary require requires required",
        hedges="might would should wish hope want need less than hardly rarely",
        supposing="whether if unless ask regarding",
        joiners="and",
        alternatives="or nor",
        turns="but while whereas although though yet which where with because despite so",
        verbs="it they there he she we you is are was were has had does do did can will offers "
        "offering provides providing features featuring includes accepts takes comes allows "
        "serves caters boasts making",
        permitting="allowed allows permitted available availability offered offers included includes "
        "accepted accepts provided provides enabled supported supports present possible welcome taken "
        "option good friendly suitable can has is flag",
        function_words="a an the this that these those it its he she his her they their we our you your who "
        "as also both other of in on at to from by for into s is are was were be been being has have had",
    ),
    "de": _grammar(
        negators="nicht nie niemals verboten fehlt fehlen",
        leading="kein keine keinen keinem keiner keines ohne weder",
        affirming="nur",
        hedges="vielleicht konnte weniger kaum",
        supposing="ob falls wenn",
        joiners="und sowie",
        alternatives="oder noch",
        turns="aber sondern jedoch doch wahrend mit dafur",
        verbs="es sie er ist sind hat haben gibt bietet verfugt",
        permitting="erlaubt gestattet vorhanden verfugbar moglich inklusive enthalten willkommen hat ist",
        function_words="der die das den dem des ein eine einen einem einer es sie er ist sind hat haben wird "
        "in im am an auf aus von vom zu zum zur fur bei uber auch",
    ),
    "es": _grammar(
        negators="no nunca tampoco prohibido prohibida prohibidos prohibidas",
        leading="sin ni carece ningun ninguna",
        affirming="solo",
        hedges="quiza quizas podria menos apenas",
        joiners="y e",
        alternatives="o ni",
        turns="pero sino aunque mientras",
        verbs="es son esta estan tiene tienen hay ofrece cuenta dispone se",
        permitting="permitido permitida permitidos permitidas "
        "permiten admiten admite disponible incluido incluida tiene",
        function_words="el la los las un una unos unas de del a al en con por para "
        "que se su sus es son esta tiene",
    ),
    "fr": _grammar(
        negators="pas jamais interdit interdite interdits interdites",
        leading="sans ni aucun aucune non",
        affirming="seulement",
        hedges="pourrait moins",
        supposing="si",
        joiners="et",
        alternatives="ou ni",
        turns="mais tandis avec",
        verbs="il elle ils elles est sont a ont offre propose dispose",
        permitting="autorise autorises admis acceptes disponible inclus compris",
        function_words="le la les l un une des de du d a au aux en dans sur par pour "
        "que qui il elle est sont son sa ses",
    ),
    "zh": _grammar(
        negators="不 没 未 禁",
        leading="无 非",
        affirming="仅 但 只 错 少 线",
        joiners="和 及 并",
        alternatives="或",
        turns="但 而 却",
        verbs="有 是 可 提",
        permitting="允 许 可 以 提 供 有 是 否",
        function_words="的 了 是 在 有 为 一 个 这 该 也 款 家",
    ),
}


def grammar_of(language: str) -> Grammar:
    return _GRAMMARS.get(language, Grammar())


@cache
def stemmer_of(language: str) -> Callable[[str], str]:
    import snowballstemmer
    from babel import Locale

    name = Locale("en").languages.get(language, "").lower().partition(" ")[0]
    if name not in snowballstemmer.algorithms():
        return lambda word: word[:_UNINFLECTED] if word.isalpha() else word
    return lru_cache(maxsize=1 << 15)(snowballstemmer.stemmer(name).stemWord)
