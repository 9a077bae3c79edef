"""Shop exports and free prose, on a made-up shop."""

import csv
import random
import re

import pytest
from made_up import word

from nlgtool import read_records
from nlgtool.auditing.checker import Checker
from nlgtool.grounding.alignment import align_all
from nlgtool.grounding.learn import learn_lexicon
from nlgtool.grounding.repair import Repairer
from nlgtool.phrasebook.composer import Composer
from nlgtool.phrasebook.learn import learn_phrasebook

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
    readings = align_all([(record, record.references[0]) for record in records], repairer.compiled)
    return repairer.compiled, [repairer.repaired(reading).reading.text for reading in readings]


def values(record):
    return {fact.key: fact.value for fact in record.facts}


def composed(records):
    lexicon = learn_lexicon(records)
    composer = Composer(learn_phrasebook(records, lexicon).sentences, lexicon, is_users=False)
    return lexicon, list(map(composer.write, records))


@pytest.fixture(scope="module")
def prose(tmp_path_factory):
    def describe(rng, title, maker, shade, sizes, care):
        opening = rng.choice([f"{title} von {maker} {chatter(rng).lower()}", chatter(rng)])
        return (
            f'<meta charset="utf-8"><p><span data-old="{chatter(rng)}">{opening}</span> {chatter(rng)} '
            f"Farbe {shade}. Das Modell trägt {rng.choice(sizes)}. {'Nur Handwäsche.' * (care == 'h')}</p>"
        )

    records = export(tmp_path_factory.mktemp("shop") / "a.csv", describe)
    return records, *composed(records)


def test_of_free_prose_only_what_follows_from_the_record_is_written(prose):
    records, _, outputs = prose
    for record, output in zip(records, outputs, strict=True):
        own, sizes = values(record), [fact.value for fact in record.facts if fact.key == "Weite"]
        plain = re.sub("<[^>]*>", " ", output.text).split()
        usual = f"{own['Title']} Farbe {own['Farbe']}. Das Modell trägt {sizes[0]}. Nur Handwäsche.".split()
        assert output.flagged or (set(plain) <= set(usual) and ("trägt" not in plain or len(sizes) == 1))
        assert plain[:2] == usual[:2] and own["Farbe"] in output.text
        assert ("Nur Handwäsche." in output.text) == (own["Care"] == "h")


def test_an_audit_knows_the_columns_that_training_left_out(prose):
    records, lexicon, outputs = prose
    text = f"{outputs[0].text} {values(records[0])['Cost']}."
    (result,) = Checker(lexicon, (), None, "de").check([(records[0], text)])
    assert "lexicon" in result.checks and not result.unsupported


def test_plain_texts_lose_foreign_links_and_a_variant_picked_by_chance(tmp_path):
    def describe(rng, title, maker, shade, sizes, **_):
        return (
            f'<p><b>{title}</b> von <a href="/alle/{maker.lower()}">{maker}</a> in {shade}. '
            f'<a href="/weiten">Weiten</a>: {", ".join(sizes)}. Das Modell trägt {rng.choice(sizes)}.</p>'
        )

    lexicon, outputs = composed(records := export(tmp_path / "a.csv", describe))
    assert lexicon.unused == ["handle", "picture"]
    shape = r'<p><b>[\w ]+</b> von \w+ in \w+\. <a href="/weiten">Weiten</a>: [\d, ]+\.'
    assert all(re.match(shape, text) for text in taught(records)[1])
    for own, output in zip(map(values, records), outputs, strict=True):
        assert set(re.findall(r"/alle/(\w+)", output.text)) <= {own["Maker"].lower()}
        assert output.flagged or not re.search(r"trägt \d+,", output.text)
