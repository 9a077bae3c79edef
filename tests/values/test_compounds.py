import pytest

from nlgtool.values.compounds import Compound
from nlgtool.values.learn import Sighting, learn_renderings


def learned(frame, large, small, size, link=" "):
    """`large` and `small` are a unit's singular and plural. No text has 1 of the small one."""

    def text(total):
        counted = zip(divmod(total, size), (large, small), strict=True)
        return frame.format(link.join(f"{count}{names[count > 1]}" for count, names in counted if count))

    totals = [total for total in range(2, 5 * size, max(1, size // 12)) if total % size != 1]
    return learn_renderings([Sighting(str(total), text(total), []) for total in [*totals, size]], False)


@pytest.mark.parametrize(
    ("example", "written"),
    [
        (
            ("The crossing takes {}.", (" hour", " hours"), ("", " minutes"), 60),
            {"135": "2 hours 15 minutes", "60": "1 hour", "45": "45 minutes", "61": "1 hour 1 minute"},
        ),
        (
            ("Die Überfahrt dauert {}.", (" Stunde", " Stunden"), ("", " Minuten"), 60, " und "),
            {"70": "1 Stunde und 10 Minuten", "121": "2 Stunden und 1 Minute", "7.5": None},
        ),
        (("The plank is {} long.", (" ft", " ft"), ("", " inches"), 12), {"74": "6 ft 2 inches"}),
        (("所要時間は{}です。", ("時間", "時間"), ("", "分"), 60, ""), {"135": "2時間15分", "180": "3時間"}),
    ],
)
def test_a_cell_is_split_over_units_as_the_texts_split_it(example, written):
    (rendering,) = learned(*example)
    assert {value: rendering.write(value) for value in written} == written


def test_texts_that_keep_the_cells_unit_teach_no_compound():
    sightings = [Sighting(str(total), f"It takes {total} minutes.", []) for total in range(50, 200, 7)]
    assert not any(isinstance(one, Compound) for one in learn_renderings(sightings, False))
