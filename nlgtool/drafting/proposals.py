"""Sentences from a chat model. It writes about real rows, and the slots are found as in any example.

Asked about a whole row, a model invents. So each question has the row's name and as few fields as can be.
"""

import math
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import batched
from typing import NamedTuple

import regex
from msgspec.structs import replace

from nlgtool.data.record import Fact, Record, field_name
from nlgtool.drafting.chat import Chat, Messages
from nlgtool.grounding.alignment import align
from nlgtool.grounding.articles import is_english
from nlgtool.grounding.columns import typed_fields
from nlgtool.grounding.compiled import CompiledLexicon
from nlgtool.grounding.conditions import NO, YES, one_of
from nlgtool.grounding.facts import cells_of
from nlgtool.grounding.indexed import index_record
from nlgtool.grounding.lexicon import Field, Lexicon
from nlgtool.grounding.reading import Reading
from nlgtool.grounding.sketching import sketches_of
from nlgtool.grounding.terms import cell, value_key
from nlgtool.observer import Observer
from nlgtool.phrasebook.book import Sentence
from nlgtool.phrasebook.templates import has_a_stop, template_of
from nlgtool.text.words import words_of
from nlgtool.values.lists import Listing, cell_mark_of, items_of
from nlgtool.values.rendering import CASES

MOST_QUESTIONS = 48
_ROWS_EACH, _FEWEST_ROWS_EACH, _MOST_FIELDS_EACH = 4, 2, 3
_SHORT_WORD = 3  # In letters. A longer one that the row also holds is no general wording.
_INSTRUCTION = (
    "You turn facts into one short, plain sentence. Copy the name and each value exactly. "
    "Add no other fact, no praise and no explanation. Answer with the sentence alone."
)
_DEMONSTRATIONS = (
    ("name: Lake Orta\nregion: Piedmont", "Lake Orta is in Piedmont."),
    ("name: Moon Atlas\nreaders: Adults", "Moon Atlas is meant for adults."),
    ("name: Oboe\nfamily: Woodwinds", "Oboe belongs to the Woodwinds family."),
    ("name: Trail Tyre\nterrain: Mud, Sand", "Trail Tyre suits mud and sand terrain."),
    ("name: Primavera\ntop speed: 95 km/h", "Primavera has a top speed of 95 km/h."),
)


class Question(NamedTuple):
    record: Record  # With only the name and the fields that are asked about.
    fields: tuple[str, ...]
    row_words: frozenset[str]
    opens: bool  # Whether its sentence is to be the first.


class Proposer:
    def __init__(
        self, rows: Sequence[Record], subject: str, fields: Sequence[str], brief: str | None, opens: bool
    ):
        """With `opens`, no sentence names the subject yet, so the one for the fullest column must."""
        self._subject, self._brief = subject, brief
        cells = [cells_of(row, Lexicon()).values for row in rows]
        self._values = {name: [own[name] for own in cells if name in own] for name in (subject, *fields)}
        self._marks = {
            name: mark for name in fields if (mark := cell_mark_of(self._values[name])) is not None
        }
        self._flags = {name for name in fields if {*map(value_key, self._values[name])} <= {*YES, *NO}}
        self._opening = (
            max(fields, key=lambda name: (name not in self._flags, len(self._values[name])))
            if opens
            else None
        )
        fields = sorted(fields, key=lambda name: name != self._opening)
        self.questions = list(self._questions(rows, cells, fields))[:MOST_QUESTIONS]

    def _questions(
        self, rows: Sequence[Record], cells: Sequence[Mapping[str, str]], fields: Sequence[str]
    ) -> Iterator[Question]:
        """A wide table has several fields in a question, and fewer rows for each."""
        others, room = (
            [name for name in fields if name not in self._flags],
            MOST_QUESTIONS // _FEWEST_ROWS_EACH,
        )
        size = min(_MOST_FIELDS_EACH, math.ceil(len(others) / max(1, room - len(self._flags))) or 1)
        groups = [*batched(others, size, strict=False), *((name,) for name in fields if name in self._flags)]
        each, rng = (
            max(_FEWEST_ROWS_EACH, min(_ROWS_EACH, MOST_QUESTIONS // max(1, len(groups)))),
            random.Random(0),
        )
        for group in groups:
            names = (self._subject, *group) if self._subject else group
            holders = [(row, own) for row, own in zip(rows, cells, strict=True) if own.keys() >= set(names)]
            rng.shuffle(holders)
            holders.sort(key=lambda entry: not self._is_telling(entry[1], group))
            varied = list({tuple(own[name] for name in group): (row, own) for row, own in holders}.values())
            for row, own in (*varied, *holders)[:each]:
                keys = {field_name(fact.key): fact.key for fact in row.facts}
                facts = tuple(Fact(keys[name], own[name]) for name in names)
                yield Question(
                    Record(row.id, facts),
                    group,
                    frozenset(words_of(" ".join(own.values()))),
                    self._opening in group,
                )

    def _is_telling(self, cells: Mapping[str, str], group: Sequence[str]) -> bool:
        """A list should have several items, and no value should be a part of the name."""
        name = set(words_of(cells.get(self._subject, "")))
        has_items = all(
            len(items_of(cells[one], self._marks[one])) > 1 for one in group if one in self._marks
        )
        return has_items and name.isdisjoint(words_of(" ".join(cells[one] for one in group)))

    def sentences(self, chat: Chat, observer: Observer) -> list[Sentence]:
        """For each group of fields, the wording that most answers share, and of those the plainest."""
        answers = list[str]()
        for question in self.questions:
            observer.advanced("questions", len(answers), len(self.questions))
            answers.append(
                " ".join(chat(self._messages(question)).rpartition("</think>")[2].split()).strip('"')
            )
        observer.advanced("questions", len(answers), len(answers))
        compiled = CompiledLexicon(
            self._lexicon([(one.record, text) for one, text in zip(self.questions, answers, strict=True)])
        )
        found: dict[object, Counter[Sentence]] = {}
        for question, answer in zip(self.questions, answers, strict=True):
            if sentence := self._sentence(question, align(index_record(question.record, compiled), answer)):
                found.setdefault((question.fields, sentence.when), Counter())[sentence] += 1
        return [min(own, key=lambda one: (-own[one], len(one.text))) for own in found.values()]

    def _messages(self, question: Question) -> Messages:
        """The brief is said again at the end, or the demonstrations would outweigh it."""
        lines = (f"{key}: {self._shown(field_name(key), value)}" for key, value, _ in question.record.facts)
        messages = [{"role": "system", "content": f"{_INSTRUCTION} {self._brief or ''}".strip()}]
        for facts, sentence in _DEMONSTRATIONS:
            messages += [{"role": "user", "content": facts}, {"role": "assistant", "content": sentence}]
        reminder = [f"\n{self._brief}"] if self._brief else []
        return [*messages, {"role": "user", "content": "\n".join((*lines, *reminder))}]

    def _shown(self, name: str, value: str) -> str:
        return ", ".join(items_of(value, self._marks[name])) if name in self._marks else value

    def _lexicon(self, pairs: Sequence[tuple[Record, str]]) -> Lexicon:
        fields = typed_fields(pairs)
        for name, mark in self._marks.items():
            styles = ((", ", " and ", " and "), (", ", ", and ", " and "), (", ", ", ", ", "))
            usual = [Listing(mark, *style, case) for style in styles for case in CASES[::2][:2]]
            learned = [
                one
                for one in fields.get(name, Field()).renderings
                if isinstance(one, Listing) and len(one.last.split()) <= 2
            ]
            fields[name] = Field(renderings=[*(replace(one, cell_mark=mark) for one in learned), *usual])
        for name in self._flags:  # The wording states it, so "no" in an answer is not its value.
            fields[name] = Field(flag=True, phrases={value_key(value): [] for value in self._values[name]})
        return Lexicon(fields=fields)

    def _sentence(self, question: Question, reading: Reading) -> Sentence | None:
        """Unless it lacks a value, or has a name, a number or a word that belongs to this row."""
        flags = [name for name in question.fields if name in self._flags]
        wanted = {field_name(fact.key) for fact in question.record.facts} - set(flags)
        if len(sketches_of(reading)) != 1 or reading.unsupported or not has_a_stop(reading.text):
            return None
        sketch, loose = (
            sketches_of(reading)[0],
            {reading.words[place] for place in reading.loose} - reading.indexed.headings,
        )
        slots = [token.field for token in sketch.tokens if token.rendering is not None]
        is_raw = any(
            token.field in self._marks and not isinstance(token.rendering, Listing) for token in sketch.tokens
        )
        if (
            is_raw
            or sorted(slots) != sorted(wanted)
            or any(len(word) > _SHORT_WORD for word in loose & question.row_words)
        ):
            return None
        when = tuple(
            one_of(cell(name), ["yes" if value_key(reading.indexed.cells.values[name]) in YES else "no"])
            for name in flags
        )
        headings = {field_name(fact.key): fact.key for fact in question.record.facts}
        text = template_of(sketch, reading.text, headings)
        if self._subject and not question.opens:
            text = _with_a_pronoun(text, headings[self._subject])
        return Sentence(text, when, tuple(flags), opens=question.opens)


def _with_a_pronoun(text: str, name: str) -> str:
    """In English, before a singular verb. Each sentence would begin with the name otherwise."""
    shorter = regex.sub(rf"^(?:The )?\{{{regex.escape(name)}\}}(?= [a-z]+s )", "It", text)
    return shorter if is_english(shorter.removeprefix("It"), "") else text
