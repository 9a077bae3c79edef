"""The rules. Each kind of fault stands beside a right text that is like it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nlgtool

TANK = {"name": "Tank 7", "site": "Niger", "level_cm": 140, "previous_level_cm": 165, "temp_c": -6}
FLAT = {"street": "Elm Row", "bedrooms": 3, "bathrooms": 2, "rent": "€1,250", "furnished": "no"}
FUND = {"fund": "Harbour", "assets": 1234567, "fee": 0.015, "mix": "60% shares, 40% bonds"}
TALK = {"title": "Tides", "date": "2031-09-02", "time": "16:30", "topics": "moon; wind; salt"}
MATCH = {"home": "Ayr", "home wins": 9, "home losses": 4, "home goals": 2}
MATCH |= {"away": "Oban", "away wins": 6, "away losses": 7, "away goals": 5}
PILL = {"name": "Dorvex", "dose": "25 mcg", "price": "90 NOK", "stock": 1040, "vitamin": "400 IU"}
JOB = {"title": "welder", "pay_min": 31000, "pay_max": 38000, "shift_minutes": 450}
CAMP = {"name": "Fern Camp", "HotTub": True, "dogs_allowed": False, "laundry": None, "fee": "£14"}
CAMP |= {"hire": {"canoes": True, "bikes": False, "tents": False}}
POOL = {
    "name": "Lido",
    "open": {"Tuesday": "7:00-19:00", "Wednesday": "7:00-19:00", "Saturday": "9:00-13:30"},
}
SHOP = {"name": "Kiln", "hours": "Mon-Fri 10am-6pm, Sat 10am-2pm"}
TRIP = {"ship": "Petrel", "origin": "Bergen", "destination": "Leith", "captain": "Ana Roe", "cook": "Bo Lund"}
YEAR = {"shop": "Kiln"} | {
    f"{month}_sales": 310 + 37 * at for at, month in enumerate(["jan", "feb", "mar", "apr", "may"])
}
CREW = {"crew": [{"name": "Ana", "points": 12}, {"name": "Bo", "points": 7}]}
SPECS = {"specs": [{"name": "Fan", "value": "No"}, {"name": "Timer", "value": "Yes"}]}
SETS = {"home": "Ayr", "away": "Oban", "home_goals": {"all": 5, "half1": 2, "half2": 3}}
SETS |= {"away_goals": {"all": 1, "half1": 1, "half2": 0}}
FAULTS = {
    "sign": (TANK, "Tank 7 is at {}.", "-6 °C", "6 °C"),
    "sign in words": (TANK, "Tank 7 is at {} degrees Celsius.", "minus six", "six"),
    "unit": (TANK, "Tank 7 stands at {}.", "140 centimetres", "140 inches"),
    "prefix": (PILL, "Dorvex has {}.", "0.025 mg", "25 mg"),
    "unknown unit": (PILL, "Dorvex has {}.", "400 IU", "400 mg"),
    "conversion": (TANK, "Tank 7 stands at {}.", "1.4 m", "1.9 m"),
    "compound": (JOB, "A shift lasts {}.", "7 hours 30 minutes", "7 hours 20 minutes"),
    "currency": (FLAT, "The rent is {}.", "1,250 euros", "$1,250"),
    "rarer currency": (PILL, "Dorvex costs {}.", "90 kr", "$90"),
    "another's unit": (PILL, "Dorvex is yours for {}.", "NOK 90", "NOK 1,040"),
    "word that is no unit": (JOB, "It pays from {}.", "$31,000", "$33,000"),
    "scale": (JOB, "It pays {}.", "31–38k", "31–38m"),
    "bound": (PILL, "We have {} 1,000 in stock.", "over", "under"),
    "number word": (FLAT, "It has {} bedrooms.", "three", "seven"),
    "one": (FLAT, "It has {}.", "one fine view", "one bathroom"),
    "rounding": (FUND, "Harbour holds {}.", "1.2 million", "1.3 million"),
    "hedge": (FUND, "Harbour holds {}.", "about 1,200,000", "about 1,400,000"),
    "percentage": (FUND, "The fee is {}.", "1.5%", "15%"),
    "role by column": (FLAT, "It has {}.", "3 bedrooms and 2 bathrooms", "2 bedrooms and 3 bathrooms"),
    "role among many": (YEAR, "{} sales were 347.", "February", "March"),
    "role in a series": ({"lap_1": 61, "lap_2": 58}, "She ran 58 in {}.", "lap 2", "the first lap"),
    "role in a list": (CREW, "{} scored 12 points.", "Ana", "Bo"),
    "name and value": (SPECS, "It {} a fan.", "does not have", "has"),
    "role in a cell": (FUND, "It is {}.", "40% bonds and 60% shares", "60% bonds and 40% shares"),
    "role in a table": (FLAT, "| Bedrooms | Bathrooms |\n|---|---|\n| {} |", "3 | 2", "2 | 3"),
    "owner": (MATCH, "Next up is {}.", "Ayr (9-4)", "Ayr (6-7)"),
    "subject": (MATCH, "In the end {}.", "Oban scored 5 and Ayr scored 2", "Oban scored 2 and Ayr scored 5"),
    "order": (MATCH, "Next up is {}.", "Oban (6-7)", "Oban (7-6)"),
    "difference": (TANK, "The level is down by {}.", "25 cm", "35 cm"),
    "unsaid difference": (YEAR, "Kiln {}.", "sold 37 more in February than in January", "has 37 staff"),
    "unsaid sum": (YEAR, "Kiln {}.", "sold 1,920 in total", "has 1,920 customers"),
    "direction": (TANK, "The level {} to 140 cm from 165 cm.", "dropped", "climbed"),
    "trend": (TANK, "The level {} to 140 cm.", "dropped", "climbed"),
    "limit": (JOB, "It pays {} 38,000.", "up to", "at least"),
    "currency column": (JOB | {"currency": "EUR"}, "It pays from {}.", "€31,000", "$31,000"),
    "role of a year": ({"built": 1931, "restored": 1988}, "It was built in {}.", "1931", "1988"),
    "role of a time": ({"opens": "08:15", "closes": "17:45"}, "It closes at {}.", "5:45 pm", "8:15 am"),
    "day": (TALK, "Tides is on {} 2031.", "2 September", "9 September"),
    "month": (TALK, "Tides is on Tuesday, {}.", "September 2nd", "February 2nd"),
    "time": (TALK, "Tides starts at {}.", "4:30 pm", "4:30 am"),
    "hours": (POOL, "It is open 7 am to 7 pm on {}.", "Tuesdays and Wednesdays", "Tuesdays and Saturdays"),
    "closed day": (POOL, "It is {} on Mondays.", "closed", "open"),
    "hours in a cell": (
        SHOP,
        "It is open Monday to Saturday from 10:00 to 18:00{}.",
        ", but until 2 pm on Saturday",
        "",
    ),
    "count": (TALK, "Tides has {} topics.", "three", "five"),
    "negation": (TANK, "Tank 7 {} in Niger.", "is not only", "is not"),
    "yes or no": (FLAT, "The flat {} furnished.", "isn't", "is"),
    "key's spelling": (CAMP, "There is {} hot-tub.", "a", "no"),
    "negator after": (CAMP, "Dogs are {}.", "not allowed", "welcome"),
    "negated list": (CAMP, "It does not rent out bikes, tents or {}.", "stoves", "canoes"),
    "end of a negation": (CAMP, "It has no bikes and offers {}.", "canoes", "tents"),
    "null": (CAMP, "{}", "Whether it has a laundry is not specified.", "It has a laundry."),
    "whether": (
        CAMP,
        "It {} is dry, has showers, has a laundry or is near a lake.",
        "is unclear whether it",
        "surely",
    ),
    "not provided": (CAMP, "The laundry and showers are {}.", "not provided", "free"),
    "null denied": (CAMP, "It has no {}.", "bikes", "laundry"),
    "called unknown": (CAMP, "I have no information about the {}.", "owner", "fee"),
    "label": (TRIP, "- **Ship:** {}", "Petrel", "trawler"),
    "ends": (TRIP, "Petrel sails {}.", "to Leith from Bergen", "from Leith to Bergen"),
    "names' roles": (
        TRIP,
        "The captain is {}.",
        "Ana Roe and the cook is Bo Lund",
        "Bo Lund and the cook is Ana Roe",
    ),
    "triple": (
        {"fields": [["Kiln", "owner", "Roe"]]},
        "{}.",
        "Roe is the owner of Kiln",
        "Kiln is the owner of Roe",
    ),
    "name": (TANK, "Tank 7 is in {}.", "Niger", "Nigeria"),
    "near name": ({"owner": "Ana Clarke"}, "It is run by Ana {}.", "Clarke", "Clark"),
    "HTML": (
        FLAT,
        "<h2>Why Rent Here</h2><ul><li>Rent: &euro;{}</li><li>Elm&nbsp;Row</li></ul>",
        "1,250",
        "1,520",
    ),
    "Markdown": (FLAT, "## Top 10 Reasons\n\n7. It has {} bedrooms [12].", "3", "12"),
    "heading": (FLAT, "# Bright {} Bedroom Flat\nIt is in Elm Row.", "3", "5"),
    "before a colon": (FLAT, "The flat has {} bedrooms and these features:\n- a rent of €1,250", "3", "5"),
    "beside an unknown": (FLAT, "Though its age is not given, the flat sleeps {}.", "a family", "9"),
    "usual hours": (
        POOL,
        "It is open 7 am to 7 pm on {} Saturdays.",
        "most days, with shorter hours on",
        "Tuesdays and",
    ),
    "days a week": (POOL, "It is open {} days a week.", "three", "five"),
    "need": (CAMP, "No canoes are {}.", "required", "offered"),
    "known for": (CAMP, "It is {} bikes.", "not known for", "known for"),
    "short form": ({"address": "4 N Elm Ave"}, "It is at 4 {} Elm Avenue.", "North", "South"),
    "hour alone": ({"open": "9-17"}, "It is open from 9 am to {}.", "5 pm", "8 pm"),
    "hours by line": (POOL, "Tuesday: 7:00 - 19:00\nSaturday: 9:00 - {}", "13:30", "19:00"),
    "loose hours": (POOL, "It is {}open from 7 am to 7 pm on Tuesdays and Saturdays.", "typically ", ""),
    "either time": (POOL, "On Tuesdays and Saturdays it is open from 7 am{}.", " or 9 am", ""),
    "bare hours": (POOL, "On Tuesdays it is open from 7 to {}.", "7", "5"),
    "time open": (POOL, "On Tuesdays it is open for {} hours.", "twelve", "eleven"),
    "negator far after": (CAMP, "Bikes and tents, however, are {}offered.", "not ", ""),
    "supposed": (CAMP, "{} a laundry.", "Ask the warden if there is", "There is"),
    "denied in part": (CAMP, "There is no {}hot tub.", "music in the ", ""),
    "denied by a longer name": ({"pool": "yes", "gym": "no"}, "It has no {}.", "gym", "swimming pool"),
    "denied by any verb": ({"nuts": "yes", "eggs": "no"}, "The cake does not contain {}.", "eggs", "nuts"),
    "permission": (CAMP, "Guests may bring {}.", "children", "dogs"),
    "hedge in another phrase": (CAMP, "It has all you need, including {}.", "canoes", "a laundry"),
    "about the record": (CAMP, "The camp does not {} a laundry.", "list", "have"),
    "unknown in the next clause": (
        CAMP,
        "{}.",
        "It has canoes and a fee, and no other details are given",
        "No details are given about its fee",
    ),
    "some of a list of objects": (CREW, "{} of the crew scored.", "Two", "Five"),
    "total for a part": (SETS, "Ayr scored {} in the first half.", "2", "5"),
    "part left unnamed": (SETS, "Ayr scored 2 in the first half and {} in the second.", "3", "2"),
    "score of a part": (SETS, "The second half ended {}.", "5-1", "3-1"),
    "day before": (TANK | {"day": "Monday"}, "The level is lower than on {}.", "Sunday", "Friday"),
    "courtesy": (FLAT, "Sure! Here is your SEO description:{}", " Elm Row has 3 bedrooms.", ""),
    "nothing": (FLAT, "{}", "A flat.", "N/A"),
    "German": (FLAT, "Die Wohnung hat {} Schlafzimmer und kostet 1.250 € im Monat.", "drei", "sieben"),
    "German no": ({"Balkon": "nein"}, "Die Wohnung ist hell und hat {} Balkon.", "keinen", "einen"),
    "Spanish no": ({"piscina": "sí"}, "La casa es muy luminosa y {} piscina.", "tiene", "no tiene"),
    "Chinese no": ({"电梯": "否"}, "这套公寓采光很好，{}电梯。", "没有", "配有"),
}


def audited(record, *texts, **options):
    return nlgtool.audit([record] * len(texts), texts, judge=None, **options)


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_is_found_and_its_correction_passes(kind):
    record, frame, *fillers = FAULTS[kind]
    right, wrong = audited(record, *map(frame.format, fillers))
    assert right.findings == [] and wrong.flagged and wrong.risk > right.risk


def test_a_finding_marks_its_phrase_in_the_text_as_written():
    (result,) = audited(FLAT, "<p>Elm&nbsp;Row is bright, and it has 4 bedrooms.</p>")
    assert result.unsupported == ["it has 4 bedrooms"] and "'4'" in result.findings[0].reason


def test_only_the_checks_that_ran_are_named():
    english, russian = audited(FLAT, "It has three bedrooms.", "В этой светлой квартире три спальни.")
    assert english.checks == ["numbers", "names", "categories", "negation", "direction"]
    assert russian.checks == ["numbers", "names", "categories"] and not russian.flagged


def test_a_field_is_required_only_on_request():
    text = "Elm Row has three bedrooms."
    assert audited(FLAT, text)[0].missing == []
    assert audited(FLAT, text, require=["Rent", "bedrooms"])[0].missing == ["rent"]
    assert audited(TALK, "Tides covers the moon and wind.", require=["topics"])[0].missing == ["topics"]
    with pytest.raises(nlgtool.UserError, match="Did you mean 'rent'"):
        audited(FLAT, text, require=["rnt"])


def test_free_text_may_vouch_for_what_a_field_leaves_unknown():
    assert not audited(CAMP | {"note": "The laundry is behind the barn."}, "It has a laundry.")[0].flagged


def test_a_summary_of_free_text_may_word_it_freely_but_not_add_a_name():
    record = CAMP | {"review": "We stayed 20+ yrs ago, and Ana still cooks the same paella."}
    plain, loose, invented = audited(
        record,
        "A reviewer liked the paella.",
        "A reviewer liked the Paela.",
        "A reviewer liked the paella that Bo cooks.",
    )
    assert not audited(record, "A reviewer liked the Spanish food.")[0].flagged
    assert not loose.flagged and invented.flagged and plain.risk < loose.risk < invented.risk


@pytest.mark.parametrize("name", ["<b>Kiln</b>", "<img src=kiln>", "Kiln [12]"])
def test_a_values_own_markup_is_no_layout(name):
    stating, lacking = audited(
        {"name": name}, f"<p>This is {name} today.</p>", "This is it.", require=["name"]
    )
    assert not stating.flagged and lacking.missing == ["name"]


@settings(deadline=None)
@given(
    st.text(),
    st.text("0123456789.,-:()%€ akmT/|\n&;½", max_size=14),
    st.sampled_from([None, "en", "de", "ja"]),
)
def test_any_text_can_be_audited(text, value, lang):
    record = MATCH | TALK | POOL | CAMP | {"odd": value}
    (result,) = audited(record, f"{text} from {value} Ayr ({value}", lang=lang)
    assert all(0 <= one.start <= one.end <= len(result.text) for one in result.findings)
