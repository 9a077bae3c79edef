"""The audit as a job: its files, its folder, and going on after a stop."""

import csv
import json
import subprocess
import sys

import nlgtool
from nlgtool.auditing.checker import Checker
from nlgtool.data.record import MAX_TEXT_CHARACTERS


def noting():
    notes, observer = [], nlgtool.Observer()
    observer.note = notes.append
    return notes, observer


def test_a_folder_sharpens_the_audit_unless_it_is_for_other_records(data):
    notes, observer = noting()
    inn = {"name": "Or Inn", "kind": "inn", "town": "Corlun", "pets": "no"}
    inn["text"] = "Or Inn, a lovely inn in Corlun, is pet-friendly."
    (known,) = nlgtool.audit([inn], model=data, judge=None, observer=observer)
    assert known.missing == ["pets"] and len(known.unsupported) == 1 and not notes
    (foreign,) = nlgtool.audit(
        [{"gears": 3, "text": "It has 3 gears."}], model=data, judge=None, observer=observer
    )
    assert not foreign.flagged and "lexicon" not in foreign.checks and len(notes) == 1


def test_the_command_fills_the_users_table_and_can_be_strict(tmp_path):
    def audit(*flags):
        command = [sys.executable, "-m", "nlgtool", "audit", "--judge", "none", *map(str, flags)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    tables = [tmp_path / f"{number}.csv" for number in range(3)]
    tables[0].write_text("street;bedrooms;text\nElm Row;3;It has 3 bedrooms.\nOak Way;2;It has 4.\n")
    for source, out in (tables[:2], tables[1:]):
        done = audit("--input", source, "--out", out, "--strict")
        assert done.returncode == 1 and "2 texts, 1 flagged" in done.stderr
    header, right, wrong = csv.reader(tables[2].read_text().splitlines(), delimiter=";")
    assert header[2:] == ["text", "audit_risk", "audit_findings", "audit_checks"]
    assert right[4] == "" and "4" in wrong[4]
    lines = audit("--input", tables[2]).stdout.splitlines()
    assert [json.loads(line)["unsupported"] for line in lines] == [[], ["It has 4"]]


def test_an_overlong_text_is_a_finding_on_its_row(tmp_path):
    (path := tmp_path / "in.csv").write_text(
        f"kind,text\ncup,{'A cup. ' * MAX_TEXT_CHARACTERS}\njug,A jug.\n"
    )
    long, short = nlgtool.audit(path, judge=None)
    assert [finding.kind for finding in long.findings] == ["truncated"] and not short.flagged


def test_a_stopped_audit_goes_on_where_it_was(tmp_path, monkeypatch):
    rows = [{"seats": number, "text": f"It has {number + number % 2} seats."} for number in range(2, 152)]
    out, (notes, observer) = tmp_path / "out.jsonl", noting()
    whole = nlgtool.audit(rows, judge=None)
    stopped = nlgtool.stream_audit(rows, judge=None, out=out)
    next(stopped)
    stopped.close()
    checked, check = [], Checker.check
    monkeypatch.setattr(
        Checker, "check", lambda self, pairs, table: checked.extend(pairs) or check(self, pairs, table)
    )
    assert not out.exists() and nlgtool.audit(rows, judge=None, out=out, observer=observer) == whole
    assert 0 < len(checked) < len(rows) and "Going on" in notes[0]
    assert len(out.read_text().splitlines()) == len(rows) and [path.name for path in tmp_path.iterdir()] == [
        out.name
    ]
