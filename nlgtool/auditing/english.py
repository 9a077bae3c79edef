"""English words that some rules need. A text in another language is checked without those rules."""

import regex


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


UPWARD = word_set(
    "up rose rise rises rising risen increase increased increases increasing grew grown grows growing "
    "climbed climbing climbs jumped soared higher"
)
DOWNWARD = word_set(
    "down fell fall falls falling fallen decrease decreased decreases decreasing drop dropped drops dropping "
    "declined declining slipped dipped shrank sank plunged lower"
)
LOSSES = word_set("loss losses deficit")
BELOW_ZERO = DOWNWARD | LOSSES | word_set("below negative decline")
# Beside a number, they say how it was worked out.
DIFFERENCE = (UPWARD | DOWNWARD) | word_set(
    "by than more less fewer difference gap margin lead deficit ahead behind short apart later earlier after "
    "win victory defeat loss gain change growth off save saves saving savings discount spread swing extra"
)
SUM = word_set("total totals totalling totaling combined together altogether overall sum all between both")
CUMULATIVE = word_set("after through by into until before since entering")  # As in "10 after round 2".
SOME_OF = word_set("of other others")
BEFORE_AN_HOUR = word_set("from to until till at between")
ORDINAL_ENDINGS = word_set("st nd rd th")
MEAN = word_set("average averages averaged averaging mean")
# What a word of a column's name is in running text.
SPELLED_OUT = {"min": ("low", "minimum", "lowest"), "max": ("high", "maximum", "highest")}
UNIT_COLUMNS = word_set("unit units uom currency")
EARLIER = word_set("previous prev prior last old former")
# Columns for the two ends of something that moves.
SOURCES = word_set("from origin source departure sender seller supplier shipper exporter lender payer")
TARGETS = word_set("to destination target arrival recipient receiver buyer importer borrower payee")
# Relations that hold both ways.
MUTUAL = word_set(
    "spouse partner sibling brother sister twin cousin relative friend neighbor neighbour rival"
)
DEMONYM_ENDINGS = ("n", "an", "ian", "ese", "ish", "i", "ic")

EVERY_DAY = r"every ?day(?: of the week)?|daily|(?:seven|7) days(?: a week)?|all week"
OPENING = regex.compile(r"(?i)\b(?:open|operat|hours\b|clos(?:ed|es|ing)\b)")
VARYING = regex.compile(r"(?i)\b(?:rang(?:e|es|ing)|var(?:y|ies|ying)|depending)\b")
ALL_DAY = regex.compile(r"\b24(?:[ -]hours?|/7|h)\b")
DAYS_A_WEEK = regex.compile(r"(?i)\b(\w+) days (?:a|per|of the) week\b")
# With any other word before them, days and times may be meant only loosely.
TIMETABLE = word_set(
    "open opens opening operate operates operating operation operational hours business time times closed "
    "close closes closing until till through thru between every day days week daily only all follows"
)
EXCEPTING = word_set("except excluding")

_NOT = r"(?:\bnot|n['’]t)"
_SOURCE = r"(?:data|record|json|csv|table|information|details?|listing)"
_TOLD = "specif|mention|stated?|indicate|listed|disclose|known?|recorded|given|say"
_WAYS_TO_LACK = (
    rf"(?:\bno|{_NOT}|\bwithout|\blacks?|\blacking)(?: \w+){{0,4}} (?:information|details?|mention)\b",
    rf"{_NOT}(?: \w+ly| been)? (?:{_TOLD})(?:y|ied|ed|d)?\b(?! (?:for|as|to)\b)",
    r"\bno(?: \w+){1,4} (?:specified|mentioned|stated|listed)\b|\bno (?:data|indication) (?:on|about|of)\b",
    rf"\b{_SOURCE}(?: \w+){{0,3}} ?{_NOT} (?:give|provide|include|contain|list|show|have)\b",
    rf"\b(?:information|details?)\b[^.;]{{0,60}}(?:{_NOT} (?:available|provided)|unavailable|missing)",
    rf"{_NOT} (?:available|provided|included) in the (?:\w+ ){{0,2}}{_SOURCE}",
    r"\b(?:is|are|was|were|remains?) (?:unknown|unspecified|undisclosed|unclear)\b",
    r"\b(?:limited|little) (?:information|details?)\b",
)
NOT_GIVEN = regex.compile("|".join(_WAYS_TO_LACK), regex.IGNORECASE)
# A clause with both a negation and one of these may be about the record, and not about its subject.
_OF_THE_RECORD = rf"\b(?:{_SOURCE}\b|(?!specific)(?:{_TOLD})|list|provided|attribute|explicit)"
_LACKING = rf"{_NOT}|\b(?:no|lack\w*|absent|missing|unavailable)\b"
_UNTOLD = r"\b(?:null|un(?:known|clear|certain|\w+[^e]ed))\b(?! (?!whether)\w{4})"  # Not before a noun.
MAY_BE_NOT_GIVEN = regex.compile(rf"(?is)(?=.*(?:{_LACKING})).*{_OF_THE_RECORD}|.*{_UNTOLD}")
_COURTESIES = (
    r"(?:sure|certainly|of course|absolutely|okay|hello|hi|sorry|thanks?)\b(?: \w+){0,2}\W*$",
    r"(?:\w+[,!] )?(?:here['’]s|here is|below is)\b.{0,60}?\b(?:description|summary|overview|text|report)",
    r"(?:please )?(?:let me know|feel free to ask|i hope|hope this|thank you for|would you like me)\b",
)
COURTESY = regex.compile(rf"\W*(?:{'|'.join(_COURTESIES)})", regex.IGNORECASE)
REPORTING = word_set(
    "said says mention note noted report describe praise appreciate enjoy complain complaint criticize "
    "criticise comment recommend highlight express regard consider rated review reviewer according opinion "
    "feedback customer patron visitor user people"
)
DOING = word_set("do does don doesn")
HAVING = word_set("have any get use make")  # Besides a grammar's verbs, they may lead up to a thing.
INCLUDING = regex.compile(r"\b(?:including|includes|such as)\b")
VAGUE = word_set("more other others many much various variety several along etc")
PLACING = word_set("in at on by from")
ARTICLES = word_set("a an the")
SUBJECT_ARTICLES = word_set("the this")
FORMATS = word_set("json csv xml html")  # A writer may name the form in which it got the record.
