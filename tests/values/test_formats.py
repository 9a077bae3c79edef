import pytest
from made_up import MadeUp

from nlgtool import ReadOptions
from nlgtool.grounding.columns import typed_fields
from nlgtool.values.formats import format_of, parse_format
from nlgtool.workflows.inputs import records_from


@pytest.mark.parametrize(
    ("format", "value", "written"),
    [
        ("#,##0.00", "1234.5", "1,234.50"),
        ("$#,##0", "1234.5", "$1,235"),
        ("#.##0,00 €", "1234.5", "1.234,50 €"),
        ("0.0%", "0.075", "7.5%"),
        ("0.0#", "3", "3.0"),
        ("d MMMM yyyy", "2031-03-07", "7 March 2031"),
        ("dd/mm/yy", "2031-03-07", "07/03/31"),
        ("EEEE, d. MMMM|lang=de", "2031-03-07", "Freitag, 7. März"),
        ("h:mm a", "14:05", "2:05 pm"),
        ("1, 2 and 3", "Ash; Elm; Oak", "Ash, Elm and Oak"),
        ("1, 2, or 3|lower", "Ash, Elm", "ash or elm"),
        ("upper", "oak", "OAK"),
        ("last word", "Ada Quill", "Quill"),
        ("-а > -е, -ь > -и", "Тверь", "Твери"),
    ],
)
def test_a_format_writes_as_a_spreadsheet_would(format, value, written):
    rendering, before, after = parse_format(format)
    assert before + rendering.write(value) + after == written


@pytest.mark.parametrize("seed", range(20, 28))
def test_every_learned_rendering_is_read_back_from_its_format(seed):
    pairs = [(one, one.references[0]) for one in records_from(MadeUp(seed).rows(40), ReadOptions())]
    renderings = [rendering for field in typed_fields(pairs).values() for rendering in field.renderings]
    assert renderings and [parse_format(format_of(one)) for one in renderings] == [
        (one, "", "") for one in renderings
    ]
