"""Tables made up from a seed. Babel writes their texts, so the answers owe nothing to the package."""

import html
import random
from datetime import date, timedelta
from decimal import Decimal

from babel import Locale
from babel.dates import format_date
from babel.lists import format_list
from babel.numbers import format_decimal

LOCALES = ["en_US", "en_GB", "en_IN", "de_DE", "da_DK", "fr_FR", "es_ES", "pt_BR", "it_IT", "nl_NL", "sv_SE"]
LOCALES += ["pl_PL", "cs_CZ", "ru_RU", "uk_UA", "tr_TR", "el_GR", "fi_FI", "hu_HU", "ro_RO", "id_ID"]
FRAMES = [
    "{name} {0} {count} {noun} {1} {price}. {2} {day}, {3} {floor}. {4} {items}.",
    "<p><b>{name}</b> {0} {count} {noun}.</p>\n<ul><li>{1} {price}</li><li>{2} {day}</li><li>{3} {floor}</li>"
    "<li>{4} {items}</li></ul>",
    "## {name}\n\n- **{2}** {day} ({3} {floor})\n- **{4}** {items}\n- {1} {price} {0} {count} {noun}",
]
ISO, PLAIN = "yyyy-MM-dd", "#,##0.###"


def word(rng, syllables=2):
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(syllables))


class MadeUp:
    def __init__(self, seed):
        rng = self.rng = random.Random(seed)
        self.locale, self.frame = Locale.parse(rng.choice(LOCALES)), FRAMES[seed % len(FRAMES)]
        self.words = [word(rng, 3).capitalize() if place in (2, 4) else word(rng, 3) for place in range(5)]
        self.nouns = {form: word(rng, 3) for form in ("one", "few", "many", "other")}
        self.cell_date = rng.choice([ISO, ISO, "dd/MM/yyyy", "M/d/yyyy", "dd.MM.yyyy"])
        self.text_date = rng.choice(["long", "long", "medium", "full", "dd.MM.yyyy"])
        self.number = rng.choice(["#,##0.00", PLAIN, "0.00", "#,##,##0.00"])
        self.mark = rng.choice([", ", "; ", "|", " / ", None])

    def rows(self, count, longest_list=4):
        return [self.row(longest_list) for _ in range(count)]

    def row(self, longest_list):
        rng, locale = self.rng, self.locale
        day = date(2020, 1, 1) + timedelta(rng.randrange(3000))
        count = rng.choice([1, 2, day.day, day.month, rng.randint(0, 130)])
        floor = rng.choice([count, day.day, rng.randint(-9, 40)])
        price = Decimal(rng.randrange(1, 10 ** rng.randint(3, 8))) / rng.choice([1, 10, 100])
        name = f"{word(rng).title()}{rng.choice([' ', ' ', ' ', ' & '])}{word(rng).title()}"
        items = [word(rng) for _ in range(rng.randint(1, longest_list))]
        text = self.frame.format(
            *self.words,
            name=html.escape(name) if "<p>" in self.frame else name,
            count=count,
            noun=self.nouns[locale.plural_form(count)],
            price=format_decimal(price, self.number, locale=locale),
            day=format_date(day, self.text_date, locale=locale),
            floor=floor,
            items=format_list(items, locale=locale),
        )
        return {
            "name": name,
            "count": count,
            "price": str(price),
            "day": format_date(day, self.cell_date, locale="en"),
            "floor": floor,
            "items": self.mark.join(items) if self.mark else items,
            "text": text,
        }
