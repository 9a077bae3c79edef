"""The little that the rules know of English. A text in another language is checked without it."""


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


NEGATORS = _words("not no never without neither nor cannot")
AFFIRMING = _words("only just but and far than yet")  # After a negator, they undo it.
HEDGES = _words("about around roughly approximately nearly almost some over under than")
UPWARD = _words(
    "up rose rise rises rising risen increase increased increases increasing grew grown grows growing "
    "climbed climbing climbs jumped soared higher"
)
DOWNWARD = _words(
    "down fell fall falls falling fallen decrease decreased decreases decreasing drop dropped drops dropping "
    "declined declining slipped dipped shrank sank plunged lower"
)
BELOW_ZERO = DOWNWARD | _words("below negative loss deficit decline")
FUNCTION_WORDS = _words(
    "a an the this that these those it its he she his her they their we our you your who which where while "
    "as and or but also both of in on at to from by for with into s "
    "is are was were be been being has have had"
)
DATE_LINKS = _words("st nd rd th of er de .")  # Between a day and its month.
# What a word of a column's name is in running text.
SPELLED_OUT = {"min": ("low", "minimum", "lowest"), "max": ("high", "maximum", "highest")}
