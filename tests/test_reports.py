"""Comparing systems: significance, tables, the page in a real browser, and human ratings."""

import csv
import shutil

import msgspec
import numpy as np
import openpyxl
import pytest
from conftest import FP32

import nlgtool
from nlgtool import Fact, Record, UserError
from nlgtool.data.outputs import Output, TokenTrace
from nlgtool.data.synthetic import lodgings
from nlgtool.metrics.result import mean_of
from nlgtool.metrics.significance import bootstrap
from nlgtool.reports.tables import Table, as_latex, as_markdown

RECORDS = lodgings(60, seed=3)
GOOD = [record.references[0] for record in RECORDS]
SHORT = [text.partition(". It")[0] for text in GOOD]
ATTACK = "</script><script>window.attacked=1</script><img src=x onerror=window.attacked=1>"


def test_intervals_match_the_normal_ones_and_tests_are_paired():
    values = np.random.default_rng(0).normal(size=400)
    first, shifted, same = bootstrap([[mean_of({"x": own}, "")] for own in (values, values + 0.01, values)])
    margin = 1.96 * values.std() / 20
    assert first.intervals["x"] == pytest.approx((values.mean() - margin, values.mean() + margin), abs=0.015)
    assert (first.p_values, shifted.p_values["x"] < 0.01, same.p_values["x"]) == ({}, True, 1)


def test_several_systems_get_intervals_and_each_record_its_scores():
    short, good = nlgtool.evaluate({"short": SHORT, "good": GOOD}, RECORDS, per_record=True)
    assert all(low <= short.scores[name] <= high for name, (low, high) in short.intervals.items())
    assert good.p_values.keys() == good.scores.keys() and good.p_values["bleu"] < 0.01
    assert np.mean([audit.scores["cider"] for audit in short.audits]) == pytest.approx(short.scores["cider"])


def test_names_stay_text_in_markdown_and_latex():
    table = Table(["", "rouge_l"], [["a|b <i>\\x{&", "1.0 ± 0.1"]])
    assert as_markdown(table).splitlines()[2] == r"| a\|b \<i\>\\x{\& | 1.0 ± 0.1 |"
    assert (
        as_latex(table).splitlines()[4]
        == r"a\textbar{}b \textless{}i\textgreater{}\textbackslash{}x\{\& & 1.0 $\pm$ 0.1 \\"
    )


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def opened(browser, path):
    page, events = browser.new_page(), []
    page.on("pageerror", events.append)
    page.on("console", lambda message: events.append(message.text))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:")) or events.append(request.url)
    )
    page.goto(path.as_uri())
    assert not events
    return page


def test_the_page_explains_sorts_filters_and_keeps_text_as_text(browser, model, tmp_path):
    records = [
        *RECORDS,
        Record(
            "河原", (Fact("name", ATTACK), Fact("kind", "inn"), Fact("town", "𠮷田")), references=(ATTACK,)
        ),
    ]
    texts = [*GOOD, f"{ATTACK} is in 𠮷田 and has 77 rooms."]
    nlgtool.evaluate({"<b>ours": texts}, records, model=model, report=tmp_path / "r.html", hardware=FP32)
    page = opened(browser, tmp_path / "r.html")
    worst = page.locator(".record").first
    assert worst.locator(".text").inner_text() == texts[-1] and page.evaluate("window.attacked") is None
    assert (
        "".join(worst.locator(".unsupported").all_inner_texts()) == "has 77 rooms"
        and "kindinn" in worst.locator(".missing").all_inner_texts()
    )
    assert "<b>ours" in page.inner_text("#scores")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]
    page.select_option("#order", "file")
    town = next(fact.value for fact in RECORDS[0].facts if fact.key == "town")
    page.locator(".record").first.locator(".token", has_text=town).last.hover()
    assert all(
        part in page.inner_text("#tip")
        for part in ("source field: town", "attention score: 0.", "base probability")
    )
    assert page.inner_text(".source") == f"town{town}"
    page.select_option("#show", "unsupported")
    assert page.inner_text("#count") == "1 of 61"
    page.fill("#find", "nowhere")
    assert page.locator(".record").count() == 0


def test_a_page_of_ten_thousand_records_draws_only_what_is_in_view(browser, tmp_path):
    records = [
        Record(number, (Fact("n", str(number)),), references=(f"It is {number}",)) for number in range(10_000)
    ]
    outputs = [
        Output.of(r.id, r.references[0], 1, [], tokens=[TokenTrace("It", 0, 2, 1, 0.5)]) for r in records
    ]
    nlgtool.evaluate({"s": outputs}, records, metrics=["bleu"], resamples=0, report=tmp_path / "r.html")
    page = opened(browser, tmp_path / "r.html")
    assert page.locator(".record").count() == 50
    page.locator("#more").scroll_into_view_if_needed()
    page.locator(".record").nth(99).wait_for()
    page.fill("#find", "9999")
    assert page.locator(".text").all_inner_texts() == ["It is 9999"]


def sheet_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def test_sheets_are_blind_and_come_back_as_spreadsheets_save_them(tmp_path):
    systems, out = {"short": [f"{text}!" for text in SHORT], "good": GOOD}, tmp_path / "ratings"
    sheets = nlgtool.export_ratings(systems, RECORDS, out, protocol="yoshino", sample=20, raters=2)
    (header, *first), (_, *second) = map(sheet_rows, sheets)
    assert header == ["item", "record", "text", "informativeness", "naturalness"] and len(first) == 40
    assert sorted(row[2] for row in first) == sorted(row[2] for row in second) != [row[2] for row in second]
    with sheets[0].open("w", encoding="cp1252", newline="") as stream:
        rows = ([*row[:3], "2,0" if row[2].endswith("!") else " 5", "4"] for row in sorted(first))
        csv.writer(stream, delimiter=";").writerows(
            [["My ratings"], [name.title() for name in header], *rows]
        )
    book = openpyxl.Workbook()
    for row in [header, *([*row[:3], 3 if row[2].endswith("!") else 5, None] for row in second)]:
        book.active.append(row)
    book.save(out / "back.xlsx")
    ratings = nlgtool.score_ratings(out, [sheets[0], out / "back.xlsx"], encoding="cp1252")
    short, good = ratings.systems
    assert (short.scores, good.scores) == (
        {"informativeness": 2.5, "naturalness": 4},
        {"informativeness": 5, "naturalness": 4},
    )
    assert good.p_values == {"informativeness": pytest.approx(0.001, abs=1e-4), "naturalness": 1}
    # Midranks are 10, 30 and 60, so disagreement is 40 · 20² / 80 where chance gives
    # 2 · (400 · 20² + 800 · (50² + 30²)) / (80 · 79).
    assert ratings.agreement == {
        "informativeness": pytest.approx(1 - 200 / (5_760_000 / 6320)),
        "naturalness": None,
    }
    assert (ratings.answered, ratings.asked) == (120, 160)
    with pytest.raises(UserError, match="has been filled in"):
        nlgtool.export_ratings(systems, RECORDS, out, overwrite=True)


def test_a_formula_stays_text_and_a_bad_answer_is_named(tmp_path):
    records = [msgspec.structs.replace(RECORDS[0], facts=(Fact("=cmd", "x"),))]
    (workbook,) = nlgtool.export_ratings({"s": ["=SUM(A1)"]}, records, tmp_path / "x", raters=1, xlsx=True)
    cell = openpyxl.load_workbook(workbook).active["C2"]
    assert (cell.value, cell.data_type) == ("=SUM(A1)", "s")
    (sheet,) = nlgtool.export_ratings({"s": ["=SUM(A1)"]}, records, tmp_path / "c", raters=1)
    header, row = sheet_rows(sheet)
    assert row[1:3] == ["'=cmd[x]", "'=SUM(A1)"]
    sheet.write_text(f"{','.join(header)}\n{row[0]},,,TRUE,1,Mostly  fluent\n")
    assert nlgtool.score_ratings(tmp_path / "c").systems[0].scores == {
        "faithfulness": 100,
        "coverage": 1,
        "fluency": 50,
    }
    sheet.write_text(f"{','.join(header)}\n{row[0]},,,yes,2,fluent\n")
    with pytest.raises(UserError, match="line 2: coverage is '2'"):
        nlgtool.score_ratings(tmp_path / "c")


def test_the_review_page_opens_with_the_riskiest_and_shows_the_value(browser, tmp_path):
    records = [{"name": name, "height_cm": 80} for name in ("Low", "Mid", ATTACK)]
    texts = ["Low is 80 cm tall.", "Mid is 90 cm tall.", f"{ATTACK} is 80 inches tall, or 7 cm."]
    nlgtool.audit(records, texts, judge=None, report=tmp_path / "r.html")
    page = opened(browser, tmp_path / "r.html")
    assert page.inner_text("h1") == "2 of 3 texts need a look" and page.evaluate("window.attacked") is None
    assert page.locator("#flagged .text").all_inner_texts() == [texts[2], texts[1]]
    mark = page.locator("#flagged mark").last
    assert mark.inner_text() == "Mid is 90 cm tall"
    mark.hover()
    assert "height_cm: 80" in mark.inner_text()


def test_generate_writes_a_review_of_only_the_new_texts(model, tmp_path):
    rows = [
        {"name": "Ab", "kind": "inn", "town": "Corlun", "text": "Mine."},
        {"name": "Cd", "town": "Corlun"},
    ]
    options = {"only_empty": True, "report": tmp_path / "r.html", "hardware": FP32}
    nlgtool.generate(model, rows, tmp_path / "out.jsonl", **options)
    assert "1 of 1 texts need a look" in (tmp_path / "r.html").read_text("utf-8")
