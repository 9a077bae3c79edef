"""An output that cannot be written is refused before any work, and a failure leaves nothing behind."""

import resource
import signal
import subprocess
import sys

import pytest
from openpyxl import Workbook
from tiny_models import FP32

import nlgtool
from nlgtool.data.synthetic import lodgings
from nlgtool.reports.review import Review

ROW = {"name": "Or Inn", "text": "Or Inn is open."}
BAD_REPORTS = {
    "file/page.html": "cannot be written",
    "a" * 250: "cannot be written",
    "folder": "is a folder",
    "-": "standard output",
}


def unread():
    yield pytest.fail("the work began")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("report", BAD_REPORTS, ids=lambda name: name[:14])
def test_a_bad_report_path_is_refused_first(folder, report):
    (folder / "file").touch()
    (folder / "folder").mkdir()
    for job in (
        lambda: nlgtool.audit(unread(), judge=None, out="out.csv", report=report),
        lambda: nlgtool.generate("model", unread(), "out.csv", report=report),
        lambda: nlgtool.evaluate(["A text."], unread(), report=report),
    ):
        with pytest.raises(nlgtool.UserError, match=BAD_REPORTS[report]):
            job()
    assert {path.name for path in folder.iterdir()} == {"file", "folder"}


@pytest.mark.parametrize("report", ["out.csv", "inner/../out.csv", "out.csv/page.html"])
def test_the_report_and_the_output_need_a_path_each(folder, report):
    with pytest.raises(nlgtool.UserError, match="a path each"):
        nlgtool.audit(unread(), judge=None, out="out.csv", report=report, overwrite=True)
    with pytest.raises(nlgtool.UserError, match="a path each"):
        nlgtool.generate("model", unread(), "out.csv", report=report, hardware=FP32)


def test_no_folder_is_named_for_standard_output(folder):
    with pytest.raises(nlgtool.UserError, match="standard output"):
        nlgtool.preprocess(lodgings(20, seed=1), out="-")


def test_the_table_outlives_a_page_that_fails(folder, monkeypatch):
    def fail(*_):
        raise OSError("the disk is full")

    monkeypatch.setattr(Review, "write", fail)
    with pytest.raises(OSError, match="full"):
        nlgtool.audit([ROW], judge=None, out="out.csv", report="page.html")
    assert (folder / "out.csv").exists()


def test_a_killed_audit_leaves_only_its_journal(folder):
    script = f"""if True:
        import os, nlgtool
        for _ in nlgtool.stream_audit([{ROW}] * 200, judge=None, lang="en", out="out.jsonl"):
            os.kill(os.getpid(), {signal.SIGKILL})
    """
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -signal.SIGKILL
    assert [path.name for path in folder.iterdir()] == ["out.jsonl.partial"]


@pytest.mark.parametrize("source", ["in.csv", "in.xlsx"])
@pytest.mark.parametrize("count", [1, 400], ids=["in the archive", "in a sheet"])
def test_a_failed_workbook_is_one_message(folder, source, count):
    rows, book = [list(ROW), *[list(ROW.values())] * count], Workbook()
    (folder / "in.csv").write_text("\n".join(map(",".join, rows)))
    for row in rows:
        book.active.append(row)
    book.save(folder / "in.xlsx")
    flags = ["--input", source, "--out", "out.xlsx", "--judge", "none", "--lang", "en"]
    done = subprocess.run(
        [sys.executable, "-B", "-m", "nlgtool", "audit", *flags],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2 and len(done.stderr.splitlines()) == 1, done.stderr
    assert {path.name for path in folder.iterdir()} == {"in.csv", "in.xlsx"}


def test_a_report_spares_a_file_named_like_its_draft(tmp_path):
    (tmp_path / "r.html.partial").write_text("mine")
    nlgtool.audit([{"a": "b", "text": "b"}], judge=None, report=tmp_path / "r.html")
    assert (tmp_path / "r.html.partial").read_text() == "mine" and len(list(tmp_path.iterdir())) == 2
