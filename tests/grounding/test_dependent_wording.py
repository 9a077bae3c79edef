"""Wording that depends on more than one cell's own value. The right texts come from each table's script."""

import random
from datetime import date, timedelta

import pytest
from made_up import word
from sample_files import records
from tiny_models import assert_exact, trained

from nlgtool.grounding.alignment import align
from nlgtool.grounding.articles import article_for
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.findings import findings_in
from nlgtool.grounding.fitting import roundest
from nlgtool.grounding.indexed import index_record
from nlgtool.grounding.learn import learn_lexicon


def rows_of(table, count=200, seed=0):
    rng = random.Random(seed)
    return [table(rng) for _ in range(count)]


def checker(rows):
    return checker_of(learn_lexicon(records(rows)))


def checker_of(lexicon):
    """A function from a row, and a text if not its own, to the kinds of finding."""
    compiled = CompiledLexicon(lexicon)

    def kinds(row, text=None):
        reading = align(index_record(records([row])[0], compiled), text or row["text"])
        return [finding.kind for finding in findings_in(reading)]

    return kinds


def river(rng, level=None):
    name, level = word(rng, 3).title(), level or rng.randrange(10, 300, 10)
    state = "low" if level < 80 else "normal" if level < 160 else "high" if level < 230 else "flooding"
    advice = " Keep off the towpath." * (level >= 230)
    return {"river": name, "level": level, "text": f"The {name} is {state} at {level} cm.{advice}"}


def exhibition(rng):
    name, opens = word(rng, 3).title(), date(2031, 1, 1) + timedelta(rng.randrange(300))
    closes = opens + timedelta(rng.choice([0, 2, 6, 20]))
    first, last = (f"{day.day} {day:%B}" for day in (opens, closes))
    span = f"from {opens.day if opens.month == closes.month else first} to {last}"
    text = f"{name} is open {f'only on {last}' if opens == closes else span}."
    return {"show": name, "opens": str(opens), "closes": str(closes), "text": text}


def platter(rng, count=None):
    name, count = word(rng, 3).title(), count or rng.randint(2, 4)
    *others, last = cheeses = rng.sample(["brie", "feta", "gouda", "edam", "comté", "stilton"], count)
    number = ["two", "three", "four", "five"][count - 2]
    text = f"{name} has {number} kinds: {', '.join(others)} and {last}."
    return {"platter": name, "cheeses": "; ".join(cheeses), "text": text}


def cruise(rng):
    ship, (start, end) = word(rng, 3).title(), rng.choices(["Kiel", "Oslo", "Riga"], k=2)
    route = f"makes a round trip from {start}" if start == end else f"sails from {start} to {end}"
    return {"ship": ship, "start": start, "end": end, "text": f"{ship} {route}."}


@pytest.mark.parametrize(
    ("table", "derived"),
    [
        (river, {"level at least 80", "level at least 160", "level at least 230"}),
        (exhibition, {"closes vs opens", "closes same month as opens"}),
        (platter, {"count of cheeses"}),
        (cruise, {"end vs start"}),
    ],
)
def test_the_facts_behind_the_wording_are_found(table, derived):
    lexicon = learn_lexicon(records(rows_of(table)))
    assert set(lexicon.derived) == derived
    assert list(filter(checker_of(lexicon), rows_of(table, 40, seed=1))) == []


def test_bands_and_their_sentences_are_written(tmp_path):
    generator, _ = trained(rows_of(river), tmp_path, steps=150)
    assert_exact(generator, rows_of(river, 40, seed=1))


def test_the_wrong_band_and_an_untried_case_are_flagged():
    rng, rivers, platters = random.Random(1), checker(rows_of(river)), checker(rows_of(platter))
    row = river(rng, 100)
    for wrong in ("low", "high"):
        assert "contradicted" in rivers(row, row["text"].replace("normal", wrong))
    assert "contradicted" in rivers(row, row["text"] + " Keep off the towpath.")
    assert (rivers(river(rng, 95)), rivers(river(rng, 75))) == ([], ["unsure"])
    assert platters(platter(rng, 5))


@pytest.mark.parametrize(
    ("low", "high", "limit"), [(99.3, 100.6, 100), (4, 8, 5), (-1, 0, 0), (0.2, 0.21, 0.21)]
)
def test_a_limit_is_the_roundest_number_that_fits(low, high, limit):
    assert float(roundest(low, high)) == limit


def pharmacy(rng):
    name, state, hour = word(rng, 3).title(), rng.choice(["open", "open", "shut"]), rng.randint(2, 11)
    text = f"{name} is {state} today." + f" It serves until {hour} pm." * (state == "open")
    return {"name": name, "state": state, "until": hour, "text": text}


def test_a_field_is_required_only_where_the_texts_state_it():
    lexicon, row = learn_lexicon(records(rows_of(pharmacy))), {"name": "Lido", "until": 6}
    opened, shut = (row | {"state": state, "text": f"Lido is {state} today."} for state in ("open", "shut"))
    kinds, insisting = checker_of(lexicon), checker_of(lexicon.with_required(["until"], []))
    assert (kinds(shut), kinds(opened), insisting(shut)) == ([], ["missing"], ["missing"])


def tutor(rng, female=("Ida", "Rosa", "Vera", "Nina"), male=("Otto", "Hugo", "Ben", "Karl")):
    first, last, age = rng.choice([*female, *male]), word(rng, 3).title(), rng.randint(20, 70)
    return {"name": f"{first} {last}", "age": age, "sex": "f" if first in female else "m"}


@pytest.mark.parametrize("sentences", [("She teaches", "He teaches"), ("Lehrerin seit", "Lehrer seit")])
def test_a_gender_is_a_guess_unless_a_column_gives_it(sentences):
    rows = rows_of(tutor)
    for row in rows:
        opening = sentences[row["sex"] == "m"]
        row["text"] = f"{row['name']} ({row['age']}). {opening.lower()} {row['age'] + 1950}."
        row["since"] = row["age"] + 1950
    bare = [{key: value for key, value in row.items() if key != "sex"} for row in rows]
    assert (checker(rows)(rows[0]), checker(bare)(bare[0])) == ([], ["unsure"])


def lodge(rng):
    name, kind, stars = (
        f"{word(rng, 3).title()} Lodge",
        rng.choice(["barn", "cabin", "tent"]),
        rng.randint(11, 50),
    )
    text = f"{name} is a {kind}. Guests give the lodge {stars / 10} out of 5."
    return {"name": name, "kind": kind, "stars": stars / 10, "text": text}


def test_an_unseen_article_a_word_of_every_name_and_full_marks_are_written(tmp_path):
    generator, _ = trained(rows_of(lodge), tmp_path, steps=150)
    text = "Fell Lodge is an igloo. Guests give the lodge 5.0 out of 5."
    assert_exact(generator, [{"name": "Fell Lodge", "kind": "igloo", "stars": 5.0, "text": text}])


def test_articles_are_fitted_only_in_english_and_where_spelling_settles_them():
    for article, values in {
        "an": ["oak", "Irish", "umbrella", "8", "11 kg", "18,000", "hour", "MRI"],
        "a": [
            "bowl",
            "Swiss",
            "yellow",
            "7",
            "12",
            "DVD",
            "unit",
            "euro",
            "one-way",
            "USB",
            "Ukrainian",
            "hut",
        ],
        None: ["herb", "NASA", "1800", "£8"],
    }.items():
        assert set(map(article_for, values)) == {article}
    rng = random.Random(0)
    towns = (rng.choice(["Burgos", "Lugo", "Soria"]) for _ in range(60))
    kinds = checker([{"destino": town, "text": f"El próximo tren va a {town} esta tarde."} for town in towns])
    assert kinds({"destino": "Oviedo", "text": "El próximo tren va a Oviedo esta tarde."}) == []


def test_a_yes_that_is_an_everyday_word_is_not_taken_for_the_value():
    def shop(rng):
        name, delivers = word(rng, 3).title(), rng.choice("是否")
        return {
            "店名": name,
            "外卖": delivers,
            "text": f"{name}是面馆，{'可送到家' if delivers == '是' else '只限堂食'}。",
        }

    kinds, row = checker(rows_of(shop)), {"店名": "Lao", "外卖": "是", "text": "Lao是面馆，可送到家。"}
    assert kinds(row) == [] and "unsupported" in kinds(row | {"外卖": "否"})


def test_a_new_category_is_unsure_where_another_has_words_of_its_own():
    def boiler(rng):
        name, fuel = word(rng, 3).title(), rng.choice(["gas", "oil", "PV"])
        return {
            "model": name,
            "fuel": fuel,
            "text": f"{name} {'is solar' if fuel == 'PV' else f'burns {fuel}'}.",
        }

    assert checker(rows_of(boiler))({"model": "Ara", "fuel": "HP", "text": "Ara burns HP."})[-1] == "unsure"


def test_each_word_that_only_one_value_brings_states_it():
    def pony(rng):
        name, sex, fee = word(rng, 3).title(), rng.choice("FM"), rng.randint(20, 90)
        she, her = ("She", "Her") if sex == "F" else ("He", "His")
        trots, cost = (
            f" {she} trots well on any road." * (rng.random() < 0.93),
            rng.choice([f"{her} fee is", "Pay"]),
        )
        return {"name": name, "sex": sex, "fee": fee, "text": f"Meet {name}.{trots} {cost} {fee} euros."}

    kinds, row = checker(rows_of(pony, 400)), {"name": "Bo", "sex": "F", "fee": 30}
    assert kinds(row | {"text": "Meet Bo. Her fee is 30 euros."}) == []
    assert "unsupported" in kinds(row | {"text": "Meet Bo. She trots well on any road. His fee is 30 euros."})


@pytest.mark.parametrize("seed", range(4))
def test_a_category_with_a_capital_is_no_negator(seed):
    def concert(rng):
        name, hall = word(rng, 3).title(), rng.choice(["Белая", "Новая"])
        return {"кто": name, "где": hall, "text": f"{name} поёт на {hall[:-2]}ой площадке."}

    assert list(filter(checker(rows_of(concert, 80, seed)), rows_of(concert, 10, seed=9))) == []


def test_a_zero_in_the_texts_does_not_hide_a_number_format():
    def walk(rng):
        name, km = word(rng, 3).title(), rng.randint(10, 60) / 2
        written = f"{km:g}".replace(".", ",")
        return {"ruta": name, "km": f"{km:.1f}", "text": f"{name} sale a las 9:00 y tiene {written} km."}

    compiled = CompiledLexicon(learn_lexicon(records(rows_of(walk))))
    rows = records([{"km": "15.0"}, {"km": "7.5"}])
    assert [index_record(row, compiled).forms[0][0].text for row in rows] == ["15", "7,5"]
