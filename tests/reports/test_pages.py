import shutil

import pytest
from tiny_models import FP32

import nlgtool
from nlgtool import Fact, Record
from nlgtool.data.outputs import Output, TokenTrace
from nlgtool.data.synthetic import lodgings

RECORDS = lodgings(60, seed=3)
GOOD = [record.references[0] for record in RECORDS]
ATTACK = "</script><script>window.attacked=1</script><img src=x onerror=window.attacked=1>"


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
        and worst.locator(".missing").inner_text() == "kindinn"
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
