"""Candidate sets as annotators and their tools write them in one column.

A cell may join names with `|`, `;` or `,`, or be a printed list. A space, a slash, `and` or `or` joins names only if
the parts also stand alone or come in any order, so `red oak` and `A+` stay one class. A comma within brackets, or
before a small letter among capitalised names, is part of a name. A list such as `[0, 1, 1]` has a place for each class.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, compress, pairwise

from pandas import Series

from candor.readers.formats.delimited import SEPARATOR_NAMES
from candor.readers.partial_labels.sets import Sets
from candor.readers.partial_labels.spellings import unsplittable
from candor.readers.printed_lists import parse_list
from candor.tabular.columns import factorized, text_column
from candor.tabular.numbers import as_whole, is_missing
from candor.tabular.source import Source, source_of

_USUAL_MARKS = "|;,"
_RARER_MARKS = ("\n", " or ", " OR ", " and ", " AND ", " - ", "/", "+", "&", " ")  # these are also found within names
_MARK_NAMES = SEPARATOR_NAMES | {"newline": "\n", "slash": "/"}
_IN_BRACKETS = re.compile(r"(WrappedArray|List|Set|Array)?\([^()]*\)|")  # as Scala prints a list
_COUNT = r"""("[^"]*"|'[^']*'|\d+):\s*"?([01]\.\d+|\d{1,4}(?![\d.]))"?"""
_BITS = {"0": False, "1": True, "false": False, "true": True}


def sets_in_cells(
    cells: Series | list[str],
    separator: str | None = None,
    known: Sequence[object] = (),
    *,
    are_votes: bool = False,
    keep_repeats: bool = False,
) -> Sets:
    """A cell is a printed list, a sentence, or names joined by a mark that no `known` class has."""
    codes, texts = factorized(column := cells if isinstance(cells, Series) else text_column(cells))
    classes = set(map(str, known))
    parts = _split(texts, separator, classes, source_of(column), are_votes=are_votes)
    if places := _multi_hot(parts, classes):
        numbers = list(map(str, known if len(known) == places else range(places)))
        return Sets(codes, [list(compress(numbers, map(_bit, bits))) for bits in parts], numbers)
    spelling = _whole_numbers({name for items in parts for name in items}, classes)
    sets = Sets(codes, [[spelling.get(name, name) for name in items if name] for items in parts])
    return sets if keep_repeats else sets.renamed(str)


def _split(
    texts: list[str], separator: str | None, classes: set[str], source: Source, *, are_votes: bool
) -> list[list[str]]:
    lists = dict(zip(texts, _printed_lists(texts, classes), strict=True))
    unlisted, listed = [cell for cell in texts if lists[cell] is None], set(chain(*filter(None, lists.values())))
    whole = set() if separator else unsplittable(unlisted, classes, are_votes=are_votes)
    plain = [_unwrapped(cell) for cell in unlisted if cell not in whole]
    mark = _MARK_NAMES.get(separator or "", separator) or _find_mark(plain, classes, listed)
    parts = [[cell] if cell in whole else _names_in(cell, lists[cell], mark) for cell in texts]
    if mark == "," and not classes:
        parts = _with_commas_in_names(parts, [lists[cell] is None for cell in texts])
        if separator is None and len(plain) == len(texts):
            _ask_about_surnames([cell.split(", ") for cell in plain if cell], source)
    if separator is None and sum(usual in "".join(plain) for usual in _free(_USUAL_MARKS, classes)) > 1:
        _refuse_mixed_marks(set(chain(*parts)) - whole - {""}, mark, source)
    return parts


def _printed_lists(texts: list[str], classes: set[str]) -> list[list[str] | None]:
    """None for a cell that is none."""
    lists = [None if cell in classes else _counted(cell) or parse_list(cell) for cell in texts]
    if any(", " in name for name in classes):
        lists = [items or _known_names_in(cell, classes) or items for cell, items in zip(texts, lists, strict=True)]
    if any(cell.startswith("c(") for cell in texts) or (classes and all(map(str.isdigit, classes))):
        lists = [items or _r_sequence(cell) or items for cell, items in zip(texts, lists, strict=True)]
    if all(map(_IN_BRACKETS.fullmatch, texts)) and classes.isdisjoint(texts):
        lists = [items or cell.partition("(")[2][:-1].split(",") for cell, items in zip(texts, lists, strict=True)]
    return lists


def _with_commas_in_names(cells: list[list[str]], were_split: list[bool]) -> list[list[str]]:
    """A form joins its options by commas, and one such as "Nice, but slow" or "Fruit (figs, pears)" has its own."""
    split = list(compress(cells, were_split))
    before = Counter(part for _, part in {pair for parts in split for pair in pairwise(["", *parts])})
    firsts = {parts[0] for parts in split}
    are_capitalised = not any(name[:1].islower() for name in firsts)

    def joined(parts: list[str]) -> list[str]:
        names = parts[:1]
        for part in parts[1:]:
            goes_on = are_capitalised and part[:1].islower() and names[-1][:1].isupper() and before[part] == 1
            is_inside = names[-1].count("(") > names[-1].count(")") and " (" in names[-1]
            names.append(f"{names.pop()}, {part}" if goes_on or is_inside else part)
        return names

    return [joined(parts) if was_split else parts for parts, was_split in zip(cells, were_split, strict=True)]


def _ask_about_surnames(cells: list[list[str]], source: Source) -> None:
    """In "Doe, Jane" and "Paris, France", each first part has its one second part, and neither stands alone."""
    firsts = {parts[0] for parts in cells}
    if len(firsts) == len(cells) > 2 and all(len(parts) == 2 and parts[1] not in firsts for parts in cells):
        raise source.ask(
            "In {path}, is {example!r} one class or two?",
            "It is one: `dataset.candidate_separator=pipe`.",
            "It is two: `dataset.candidate_separator=comma`.",
            example=", ".join(cells[0]),
        )


def _known_names_in(cell: str, classes: set[str]) -> list[str]:
    """Empty unless the cell is several of the classes, joined by commas."""
    longest_first = "|".join(map(re.escape, sorted(classes, key=len, reverse=True)))
    found = re.findall(rf"(?:^|, )({longest_first})(?=, |$)", cell)
    return found if len(found) > 1 and ", ".join(found) == cell else []


def _counted(cell: str) -> list[str]:
    """{"oak": 2, "elm": 1} is oak, oak, elm. Shares are of ten votes."""
    if not re.fullmatch(rf"(Counter\()?\{{({_COUNT},?\s*)+\}}\)?", cell):
        return []
    counts = {key: round(10 * float(n)) if "." in n else int(n) for key, n in re.findall(_COUNT, cell)}
    return [name for key, count in counts.items() for name in (parse_list(f"[{key}]") or []) * count]


def _names_in(cell: str, items: list[str] | None, mark: str) -> list[str]:
    return list(map(str.strip, _unwrapped(cell).split(None if mark == " " else mark) if items is None else items))


def _whole_numbers(names: set[str], known: Collection[str]) -> dict[str, str]:
    """3.0 is the class 3, unless other names show that decimals count. Any spelling of minus one is -1."""
    changed = {name: whole for name in names.difference(known) if (whole := as_whole(name)) != name}
    signs, others = dict.fromkeys({"−1", "1-"}.difference(known), "-1"), names.union(known) - changed.keys()
    has_whole = "-1" in changed.values() or any(name.lstrip("-").isdigit() for name in others)
    return signs | changed if has_whole and not any(re.fullmatch(r"\d+\.\d+", n) for n in others) else signs


def _free(marks: Iterable[str], known: Collection[str]) -> list[str]:
    return [mark for mark in marks if not any(mark in name for name in known)]


def _find_mark(cells: list[str], known: Collection[str], listed: set[str]) -> str:
    free = _free([";#", *_USUAL_MARKS], known)  # the first is SharePoint's
    if usual := next((mark for mark in free if any(mark in cell for cell in cells)), None):
        return usual
    cells = [cell for cell in cells if not is_missing(cell)]
    rarer = (mark for mark in _free(_RARER_MARKS, known) if _joins_names(mark, cells, known, listed))
    return next(rarer, (free[1:] or ["|"])[0])


def _joins_names(mark: str, cells: list[str], known: Collection[str], listed: set[str]) -> bool:
    """`elm oak` is two names if such parts stand alone, or come in any order. `red oak` and `AC/DC` are one."""
    several = [list(map(str.strip, cell.split(mark))) for cell in cells if mark in cell and cell not in listed]
    parts = {name for items in several for name in items} - {""}
    if 2 * sum(map(all, several)) <= len(several):  # it ends names, as in A+ and C++
        return False
    if known:
        return all(name in known or as_whole(name) in known for name in parts)
    alone = parts & {*cells, *listed}
    moving = {items[0] for items in several} & {items[-1] for items in several}
    is_short_list = len(parts) <= len(cells) or alone == parts or parts <= set(_BITS)
    return is_short_list and (len(alone) > len(parts) / 2 or len(moving) >= len(parts) / 3)


def _multi_hot(lists: list[list[str]], known: Collection[str]) -> int:
    """Their length, if the lists hold a 0 or a 1 for each class; else 0. [0, 1] alone names two classes."""
    lists = [items for items in lists if any(items)]
    if len({len(items) for items in lists}) != 1 or any(_bit(item) is None for items in lists for item in items):
        return 0
    places = len(lists[0])
    if known:
        return places * (places == len(known) and (places > 2 or set(known) != {"0", "1"} or len(lists) > 1))
    return places * (places > 2 or (places == 2 and len(lists) > 1))


def _bit(item: str) -> bool | None:
    return _BITS.get(as_whole(item.casefold().removesuffix(".")))


def _r_sequence(cell: str) -> list[str] | None:
    """R prints c(1, 2, 3) as 1:3."""
    ends = re.fullmatch(r"(\d{1,4}):(\d{1,4})", cell)
    return list(map(str, range(int(ends[1]), int(ends[2]) + 1))) if ends else None


def _unwrapped(cell: str) -> str:
    if re.fullmatch(r"\[[^][]*\]|\{[^{}]*\}", cell) and '":' not in cell:
        return cell[1:-1].replace('"', "")  # Postgres quotes only some names
    return cell


def _refuse_mixed_marks(classes: set[str], mark: str, source: Source) -> None:
    for name in sorted(classes):
        if len(parts := re.split(r"\s*[;,]\s*", name)) > 1 and classes.issuperset(parts):
            template = (
                "The candidates in {path} are split at {mark!r}, but {name!r} looks like several too. Use one "
                "separator throughout, or set `dataset.candidate_separator={mark}` if it is one name."
            )
            raise source.error(template, mark=mark, name=name)
