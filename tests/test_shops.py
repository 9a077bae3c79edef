"""Shop exports and free prose, on a made-up shop."""

import csv
import random
import re

import pytest
from made_up import word

from nlgtool import read_records
from nlgtool.auditing.checker import Checker
from nlgtool.data.readers import ReadOptions
from nlgtool.grounding.findings import findings_in
from nlgtool.grounding.learn import learn_lexicon
from nlgtool.grounding.repair import Repairer

HEADER = "Handle,Title,text,Maker,Care,Live,Pick1 What,Pick1 Which,Pick2 What,Pick2 Which,Code,Cost,Picture"
SHADES = ["Rot", "Blau", "Sand", "Moos", "Teer", "Kalk"]


def chatter(rng):
    return " ".join(word(rng, 3) for _ in range(9)).capitalize() + "."


def export(path, describe, count=150):
    rng = random.Random(0)
    makers = [word(rng, 3).title() for _ in range(20)]
    with path.open("w", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(HEADER.split(","))
        for number in range(count):
            title, maker = f"{word(rng).title()} {word(rng).title()}", rng.choice(makers)
            shade, sizes = rng.choice(SHADES), rng.choice([["38"], ["36", "38", "40"], ["40", "42"], ["42"]])
            care, handle = rng.choice(["h", "m"]), title.lower().replace(" ", "-")
            text = describe(rng, title=title, maker=maker, shade=shade, sizes=sizes, care=care)
            for place, size in enumerate(sizes):
                own = [title, text, maker, care, "true"] if not place else [""] * 5
                options = [["Farbe" * (not place), shade], ["Weite" * (not place), size]]
                first, second = options[:: 1 if number % 2 else -1]
                link = f"https://shop.example/{handle}.jpg" * (not place)
                table.writerow([handle, *own, *first, *second, f"K-{number}-{size}", 50 + number, link])
    return list(read_records(path))


def taught(records):
    repairer = Repairer(records, learn_lexicon(records))
    readings = repairer.auditor.read_all([(record, record.references[0]) for record in records])
    return repairer.auditor, [repairer.repaired(reading).reading.text for reading in readings]


def values(record):
    return {fact.key: fact.value for fact in record.facts}


def test_a_products_rows_make_one_record(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        f"{HEADER}\n"
        "a,Ab,,Om,,,Weite,S,Farbe,Rot,K1,5,x.jpg\na,,,,,,,M,,Rot,K2,5,\na,,,,,,,,,,,,y.jpg\n"
        "b,Cd,,Om,,,Title,Default Title,,,K3,7,\n"
    )
    assert [record.describe() for record in read_records(path)] == [
        "Handle[a], Title[Ab], Maker[Om], Weite[S], Weite[M], Farbe[Rot], Cost[5]",
        "Handle[b], Title[Cd], Maker[Om], Code[K3], Cost[7]",
    ]
    first, _ = read_records(path, ReadOptions(drop_columns=("Pick1 Which",)))
    assert "Weite" not in first.describe()


@pytest.fixture(scope="module")
def prose(tmp_path_factory):
    def describe(rng, title, maker, shade, sizes, care):
        opening = rng.choice([f"{title} von {maker} {chatter(rng).lower()}", chatter(rng)])
        return (
            f'<meta charset="utf-8"><p><span data-old="{chatter(rng)}">{opening}</span> {chatter(rng)} '
            f"Farbe {shade}. Das Modell trägt {rng.choice(sizes)}. {'Nur Handwäsche.' * (care == 'h')}</p>"
        )

    records = export(tmp_path_factory.mktemp("shop") / "a.csv", describe)
    return records, *taught(records)


def test_of_free_prose_only_what_follows_from_the_record_is_taught(prose):
    records, _, texts = prose
    for own, text in zip(map(values, records), texts, strict=True):
        care = " Nur Handwäsche." * (own["Care"] == "h")
        assert text == f"<p>{own['Title']} von {own['Maker']}. Farbe {own['Farbe']}.{care}</p>"


def test_a_sentence_of_known_words_in_a_new_order_is_flagged(prose):
    records, auditor, texts = prose
    reader, own = auditor.reader(records[0]), values(records[0])
    assert not findings_in(reader.read(texts[0]))
    muddled = texts[0].replace(f"Farbe {own['Farbe']}", f"Von {own['Farbe']}")
    assert [finding.kind for finding in findings_in(reader.read(muddled))] == ["unaccounted"]


def test_an_audit_knows_the_columns_that_training_left_out(prose):
    records, auditor, texts = prose
    text = f"{texts[0]} {values(records[0])['Cost']}."
    (result,) = Checker(auditor.lexicon, (), None, "de").check([(records[0], text)])
    assert "lexicon" in result.checks and not result.findings


def test_prose_that_never_names_its_product_is_given_the_name(tmp_path):
    def describe(rng, maker, **_):
        return f"{chatter(rng)} {word(rng).title()} {maker} {chatter(rng).lower()}"

    records = export(tmp_path / "a.csv", describe, count=60)
    assert taught(records)[1] == [f"{own['Title']}. Maker: {own['Maker']}." for own in map(values, records)]


def test_plain_texts_lose_foreign_links_and_a_variant_picked_by_chance(tmp_path):
    def describe(rng, title, maker, shade, sizes, **_):
        return (
            f'<p><b>{title}</b> von <a href="/alle/{maker.lower()}">{maker}</a> in {shade}. '
            f'<a href="/weiten">Weiten</a>: {", ".join(sizes)}. Das Modell trägt {rng.choice(sizes)}.</p>'
        )

    auditor, texts = taught(export(tmp_path / "a.csv", describe))
    assert auditor.lexicon.unused == ["handle", "picture"] and not auditor.lexicon.prose
    shape = r'<p><b>[\w ]+</b> von \w+ in \w+\. <a href="/weiten">Weiten</a>: [\d, ]+\.</p>'
    assert all(re.fullmatch(shape, text) for text in texts)
