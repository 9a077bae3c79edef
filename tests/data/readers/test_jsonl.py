import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_files import read_content, records_in

from nlgtool import Fact, Record, UserError, read_records
from nlgtool.data.record import make_record
from nlgtool.files import write_json_lines

cells = (
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\ufeff"), min_size=1)
    .map(str.strip)
    .filter(bool)
)


def test_native_records(tmp_path):
    lines = [
        '{"id": "r1", "fields": {"name": "Q\u2028K", "seats": 24, "price": 3.10, "serves": ["tea", "cake"], '
        '"open": true, "gone": null, "blank": "", "at": {"city": "京都"}}, "references": ["a", "b"]}',
        "",
        '{"act": "request", "fields": [["area", null], ["x", "1"], ["x", "2"]], "text": "c"}',
        '{"Name": "flat", "Text": "d"}',
        '{"fields": {}}',
    ]
    first, second, third, fourth = read_content(tmp_path, "a.jsonl", "\n".join(lines))
    assert (
        first.describe()
        == "name[Q\u2028K], seats[24], price[3.10], serves[tea], serves[cake], open[true], at.city[京都]"
    )
    assert (first.id, first.references) == ("r1", ("a", "b"))
    assert second == Record(2, (Fact("area", ""), Fact("x", "1"), Fact("x", "2")), "request", ("c",))
    assert third == Record(3, (Fact("Name", "flat"),), "", ("d",))
    assert fourth.is_blank


@given(
    st.lists(st.builds(Fact, cells, cells, cells | st.just("")), max_size=4),
    cells | st.just(""),
    st.lists(cells, max_size=2),
)
def test_any_record_survives_the_native_format(tmp_path_factory, facts, act, references):
    path, record = tmp_path_factory.mktemp("native") / "a.jsonl", make_record("x", facts, act, references)
    write_json_lines(path, [record.to_json()])
    assert list(read_records(path)) == [record]
    assert len(path.read_text("utf-8").splitlines()) == 1


def test_a_dropped_field_takes_its_nested_keys_and_a_typo_is_refused(tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"name": "A", "buyer": {"mail": "x"}, "buyers": 2}\n')
    assert [fact.key for fact in records_in(path, drop_columns=("Buyer",))[0].facts] == ["name", "buyers"]
    with pytest.raises(UserError, match="Did you mean 'name'"):
        records_in(path, drop_columns=("nmae",))
