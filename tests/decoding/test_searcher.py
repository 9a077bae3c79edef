import subprocess
import sys

import nlgtool
from nlgtool.data.synthetic import lodgings
from nlgtool.decoding.searcher import Searcher


def test_records_that_look_alike_are_searched_once_and_keep_their_own_values(generator, monkeypatch):
    searched, search = [], Searcher._search
    monkeypatch.setattr(Searcher, "_search", lambda *given: searched.extend(given[1]) or search(*given))
    rows = [{"name": f"Zed {n}", "kind": "inn", "town": f"Q{'u' * n}x"} for n in range(1, 8)]
    texts = [output.text for output in generator.generate(rows, batch_size=3)]
    assert texts == [f"{row['name']} is an inn in {row['town']}." for row in rows]
    assert len(searched) == 1


def test_a_single_record_never_loads_the_compiler(model):
    script = (
        "import sys, nlgtool; nlgtool.load(sys.argv[1]).generate([{'name': 'Zed', 'kind': 'inn'}]);"
        "sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, model], check=True)


def test_a_large_job_is_compiled_before_its_first_search(model, monkeypatch):
    monkeypatch.setattr("nlgtool.workflows.network_generator._WORTH_COMPILING", 8)
    generator = nlgtool.load(model, hardware=nlgtool.Hardware(device="cpu", precision="fp32", threads=1))
    next(generator.stream(lodgings(8, seed=9)))
    assert generator.writer.searcher.uses_compiled_code
