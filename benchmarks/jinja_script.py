"""What a programmer would write for the catalogue's phrasebook: the same sentences, and no checks."""

import csv
import sys
from pathlib import Path

from jinja2 import Template

_TEXT = Template(
    "{% set turn = Name | length % 2 %}{% set colours = Colours.split(', ') %}"
    "{% set a = 'an' if Material[0] in 'aeiou' else 'a' %}"
    "{% if Size.endswith('cm') %}"
    "{% if turn %}{{ Name }} is {{ a }} {{ Material }} {{ Kind }} measuring {{ Size }}."
    "{% else %}The {{ Name }} {{ Kind }} is made of {{ Material }} and measures {{ Size }}.{% endif %}"
    "{% elif turn %}{{ Name }} is {{ a }} {{ Material }} {{ Kind }} that holds {{ Size }}."
    "{% else %}Meet {{ Name }}, {{ a }} {{ Material }} {{ Kind }} that holds {{ Size }}.{% endif %} "
    "{{ 'It comes' if turn else 'Available' }} in "
    "{% if colours[1:] %}{{ colours[:-1] | join(', ') }} and {% endif %}{{ colours[-1] }}. "
    "{{ 'It is dishwasher safe.' if Dishwasher == 'yes' else 'Hand wash only.' }} "
    "{{ 'It costs' if turn else 'Yours for' }} {{ Price }}."
)


def main() -> None:
    table, out = map(Path, sys.argv[1:])
    with (
        table.open(encoding="utf-8", newline="") as given,
        out.open("w", encoding="utf-8", newline="") as new,
    ):
        rows, writer = csv.DictReader(given), csv.writer(new)
        writer.writerow([*(rows.fieldnames or ()), "text"])
        writer.writerows([*row.values(), _TEXT.render(row)] for row in rows)


if __name__ == "__main__":
    main()
