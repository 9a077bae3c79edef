import subprocess
import sys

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
