"""Writing small input files, and reading them back."""

import re
import zipfile

import openpyxl

import nlgtool
from nlgtool import ReadOptions, read_records
from nlgtool.workflows.inputs import records_from


def records(rows):
    return list(records_from(rows, nlgtool.ReadOptions()))


def described(path, **options):
    return [record.describe() for record in read_records(path, ReadOptions(**options))]


def read_content(folder, name, content, **options):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_records(path, ReadOptions(**options)))


def records_in(path, **options):
    return list(nlgtool.read_records(path, ReadOptions(**options)))


def names_in(path):
    return [record.facts[0].value for record in records_in(path)]


def foreign_workbook(path, rows, *replacements, parts=()):
    """Saved by openpyxl, and then changed to the markup that another program would write."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        own = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, markup in (own | dict(parts)).items():
            for pattern, new in replacements:
                markup = re.sub(pattern, new, markup)
            archive.writestr(name, markup)
    return path
