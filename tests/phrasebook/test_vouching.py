"""A text passes only if the examples vouch for each of its sentences, in a row like this one."""

import random

import pytest
from made_up import word

from nlgtool import ReadOptions
from nlgtool.grounding.alignment import align
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.findings import findings_in
from nlgtool.grounding.indexed import index_record
from nlgtool.grounding.learn import learn_lexicon
from nlgtool.phrasebook.composer import Composer
from nlgtool.phrasebook.learn import learn_phrasebook
from nlgtool.phrasebook.vouching import vouching_by
from nlgtool.workflows.inputs import records_from


def record(row):
    return next(records_from([row], ReadOptions()))


class Learned:
    def __init__(self, rows):
        records = list(records_from(rows, ReadOptions()))
        self.lexicon = learn_lexicon(records)
        self.book = learn_phrasebook(records, self.lexicon)
        self._compiled, self._vouch = CompiledLexicon(self.lexicon), vouching_by(self.book)
        self._composer = Composer(self.book.sentences, self.lexicon, is_users=False)

    def kinds(self, row, text):
        reading = align(index_record(record(row), self._compiled), text)
        assert self._vouch(reading).findings or not self._vouch.surely_doubts(reading)
        return [finding.kind for finding in (*findings_in(reading), *self._vouch(reading).findings)]

    def write(self, row):
        return self._composer.write(record(row))


class ConditionalTable:
    """An opening, and sentences of made-up words that each depend on something else in the row."""

    def __init__(self, seed):
        rng = self.rng = random.Random(seed)
        self.kinds, limit = [word(rng, 3) for _ in range(rng.randint(2, 5))], rng.choice([30, 50, 70])
        self.opening = f"{{name}} {self.words(2)} {{kind}} {self.words(1)} {{size}}."
        tests = [
            (lambda row: row["kind"] == self.kinds[0], ""),
            (lambda row: row["size"] >= limit, ""),
            (lambda row: row["ours"] > row["theirs"], " {ours} {theirs}"),
        ]
        self.sentences = []
        for test, slots in rng.sample(tests, 2):
            either = [f"{self.words(3).capitalize()}{slots}." for _ in range(2)]
            self.sentences.append((test, either))

    def words(self, count):
        return " ".join(word(self.rng, 4) for _ in range(count))

    def row(self):
        rng = self.rng
        ours, theirs = rng.sample(range(200, 900), 2)
        row = {"name": word(rng, 3).title(), "kind": rng.choice(self.kinds), "size": 5 * rng.randint(1, 19)}
        row |= {"ours": ours, "theirs": theirs}
        return row | {"text": " ".join(self.parts(row))}

    def parts(self, row, swapped=None):
        chosen = (either[test(row) != (at == swapped)] for at, (test, either) in enumerate(self.sentences))
        return [sentence.format(**row) for sentence in (self.opening, *chosen)]


def broken(text, rng):
    words, place = text.split(), rng.randrange(len(text.split()) - 1)
    before, (first, second, *after) = words[:place], words[place:]
    changed = rng.choice([[second, first], [second], [first, first, second], [f"{first},", second]])
    return " ".join([*before, *changed, *after])


@pytest.mark.parametrize("seed", range(12))
def test_a_sentence_in_the_wrong_row_or_broken_is_flagged(seed):
    table = ConditionalTable(seed)
    learned = Learned([table.row() for _ in range(120)])
    for row in (table.row() for _ in range(25)):
        assert learned.kinds(row, row["text"]) == []
        assert (learned.write(row).text, learned.write(row).flagged) == (row["text"], False)
        for moved in range(len(table.sentences)):
            assert learned.kinds(row, " ".join(table.parts(row, swapped=moved)))
        assert learned.kinds(row, broken(row["text"], table.rng))


def person(rng):
    return f"{word(rng).title()} {rng.choice(['', 'J. '])}{word(rng, 3).title()}"


def album(rng):
    """Its text names the players in any order, some of them or more, and often adds what no column holds."""
    title, maker, players = word(rng, 3).title(), person(rng), [person(rng) for _ in range(rng.randint(2, 4))]
    named = rng.sample(players, rng.randint(2, len(players))) + [person(rng)] * (rng.random() < 0.3)
    named = named if rng.random() < 0.5 else players
    role = rng.choice(["produced"] * 4 + ["arranged and produced"])
    text = f"{title} is an album {role} by {maker}, with {', '.join(named[:-1])} and {named[-1]}."
    text += rng.choice(["", "", " It sold well.", f" {person(rng)} hated it."])
    return {"title": title, "producer": maker, "players": "; ".join(players), "text": text}


@pytest.fixture(scope="module")
def albums():
    rng = random.Random(0)
    return Learned([album(rng) for _ in range(150)])


ALBUM = {"title": "Dusk", "producer": "Ann B. Roe", "players": "Cy Dell; Eve F. Gray Jr.; Hal Ives"}
PLAYERS = "Cy Dell, Eve F. Gray Jr. and Hal Ives"


def test_a_list_is_written_whole_however_people_named_it(albums):
    output = albums.write(ALBUM)
    assert (output.text, output.flagged) == (
        f"Dusk is an album produced by Ann B. Roe, with {PLAYERS}.",
        False,
    )
    assert albums.kinds(ALBUM, output.text) == []


@pytest.mark.parametrize(
    "text",
    [
        f"Dusk is an album arranged and produced by Ann B. Roe, with {PLAYERS}.",
        f"Dusk is an album produced by Ann B. Roe, with {PLAYERS}. It sold well.",
        "Dusk is an album produced by Ann B. Roe, with Cy,.",
        f"Dusk is an album produced by Roe, with {PLAYERS}.",
    ],
)
def test_what_no_column_predicts_or_a_part_of_a_name_is_not_vouched_for(albums, text):
    assert albums.kinds(ALBUM, text)


def forecast(rng):
    wind, force = rng.choice(["northerly", "westerly", "breeze", "gale"]), rng.randint(1, 9)
    text = (
        f"It blows {wind} at force {force}."
        if wind.endswith("ly")
        else f"Expect the {wind} of force {force}."
    )
    return {"wind": wind, "force": force, "text": text}


def test_a_slot_vouches_only_for_values_like_those_that_it_has_held():
    rng = random.Random(0)
    learned = Learned([forecast(rng) for _ in range(60)])
    assert learned.kinds({"wind": "westerly", "force": 3}, "It blows westerly at force 3.") == []
    for wind, force in (("gale", 3), ("squall", 3), ("westerly", "unknown")):
        assert learned.kinds({"wind": wind, "force": force}, f"It blows {wind} at force {force}.")


def test_a_plural_does_not_vouch_for_one():
    learned = Learned(
        [
            {"hut": f"Hut{'abcdef'[n]}", "beds": n + 2, "text": f"Hut{'abcdef'[n]} has {n + 2} beds."}
            for n in range(6)
        ]
    )
    assert [learned.write({"hut": "Top", "beds": beds}).flagged for beds in (1, 12)] == [True, False]


def test_confidence_grows_with_the_examples_and_is_below_a_half_without_enough():
    def confidence(count):
        rng = random.Random(0)
        rows = [{"name": word(rng, 3).title(), "depth": 100 + number} for number in range(count)]
        learned = Learned([row | {"text": f"{row['name']} lies {row['depth']} m down."} for row in rows])
        output = learned.write({"name": "Vasa", "depth": 32})
        assert (output.text, output.flagged) == ("Vasa lies 32 m down.", count < 3)
        return output.confidence

    assert confidence(1) < 0.5 < confidence(4) < confidence(40) < 1
