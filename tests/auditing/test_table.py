"""What the audit takes from a table's other rows."""

import nlgtool

TEAS = [
    {
        "name": "Dawn",
        "leaf": "green",
        "notes": "mint, lime",
        "text": "Dawn is a green tea with mint and lime.",
    },
    {
        "name": "Dusk",
        "leaf": "black",
        "notes": "clove, honey",
        "text": "Dusk is a black tea with clove and honey.",
    },
    {"name": "Noon", "leaf": "white", "notes": "pear", "text": "Noon is a white tea with pear."},
]


def last_reasons(rows):
    *others, last = nlgtool.audit(rows, judge=None)
    assert not any(result.flagged for result in others)
    return [finding.reason for finding in last.findings]


def test_another_rows_category_is_found():
    row = {"name": "Mist", "leaf": "white", "notes": "pear", "text": "Mist is a black tea with pear."}
    assert last_reasons([*TEAS, row]) == ["'black' is another row's value: leaf is white"]


def test_an_added_item_is_found():
    row = {
        "name": "Mist",
        "leaf": "white",
        "notes": "pear",
        "text": "Mist is a white tea with pear and honey.",
    }
    assert last_reasons([*TEAS, row]) == ["'honey' is not in the list: notes is pear"]


def test_a_date_is_unsure_until_another_row_shows_its_order():
    row = {"due": "04/07/2030", "text": "It is due on 7 April 2030."}
    assert "its day or its month first" in last_reasons([row])[0]
    assert last_reasons([{"due": "04/25/2030", "text": "It is due in April."}, row]) == []
    assert (
        "not the record's date"
        in last_reasons([{"due": "25/04/2030", "text": "It is due in April."}, row])[0]
    )


def test_an_empty_cell_is_unknown_only_in_a_column_of_answers():
    full = {"sauna": "yes", "colour": "red", "text": "It has a sauna."}
    assert last_reasons([full, {"sauna": "", "colour": "", "text": "Its colour is up to you."}]) == []
    assert (
        "no value for sauna"
        in last_reasons([full, {"sauna": "", "colour": "", "text": "It has a sauna."}])[0]
    )


def test_a_short_text_has_the_files_language():
    rows = [
        {"Zimmer": 3, "text": "Die Wohnung hat drei Zimmer und liegt ruhig."},
        {"Zimmer": 2, "text": "Top, elf."},
    ]
    assert last_reasons(rows) == ["'elf' is not in the record"]


def test_a_row_of_units_gives_its_columns_units(tmp_path):
    (path := tmp_path / "parts.csv").write_text(
        "part,length,text\n,[mm],\nBolt,40,It is 4 cm long.\nPin,12,It is 12 cm long.\n"
    )
    assert last_reasons(path) == ["'12 cm' is not in millimeter: length is 12"]


def test_what_the_texts_always_give_for_one_value_is_no_invention():
    depots = {"north": "Ana Roe on 020-7141", "south": "Bo Lund on 020-7388", "east": "Cy Holt on 020-7905"}
    rows = [
        {"van": van, "depot": depot, "text": f"Van {van} is at the {depot} depot. Call {depots[depot]}."}
        for van, depot in enumerate(list(depots) * 10, 100)
    ]
    stray = {"van": 7, "depot": "north", "text": f"Van 7 is at the north depot. Call {depots['south']}."}
    assert "the record does not hold 'Bo Lund'" in last_reasons([*rows, stray])
