"""A tree of classes, in which a coarse label stands for the set of its leaves."""

from collections import Counter
from collections.abc import Collection, Iterable
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from candor.errors import CandorError, names, warning
from candor.readers.partial_labels.candidate_text import Sets
from candor.readers.sheets.cells import read_cells
from candor.readers.sheets.sheet import Sheet, matching_form

Leaves = dict[str, list[str]]  # of each coarse label

_CHILD = ("child", "fine", "fine_label", "leaf", "subclass", "subcategory")
_PARENT = ("parent", "coarse", "coarse_label", "superclass")


def read_hierarchy(path: Path, labels: Collection[str]) -> Leaves:
    """Child and parent, in that order unless the header says otherwise. A header of `labels` is a row too."""
    sheet = Sheet.of(read_cells(path, options=()), expected=[*_CHILD, *_PARENT])
    child, parent = sheet.find(*_CHILD), sheet.find(*_PARENT)
    others = [name for name in sheet.columns if name not in (child, parent)]
    if len(sheet.columns) != 2 and not (child and parent):
        raise CandorError(f"{path} has the columns {names(list(sheet.columns))}. Give it two, child and parent.")
    child, parent = child or others.pop(0), parent or others.pop(0)
    pairs = list(zip(sheet.columns[child], sheet.columns[parent], strict=True))
    if {child, parent} & {*labels, *(name for pair in pairs for name in pair)}:
        pairs.append((child, "" if parent.startswith("Unnamed: ") else parent))
    return leaves_of(pairs, source=str(path))


def leaves_of(pairs: Iterable[tuple[str, str]], *, source: str) -> Leaves:
    pairs = [(child, parent) for child, parent in dict.fromkeys(pairs) if child and parent and child != parent]
    children: dict[str, list[str]] = {}
    for child, parent in pairs:
        children.setdefault(parent, []).append(child)
    if len(children) == len(pairs) > len({child for child, _ in pairs}):
        raise CandorError(f"In {source} children repeat and parents never do. Give each child before its parent.")
    leaves: Leaves = {}
    try:
        for name in filter(children.__contains__, TopologicalSorter(children).static_order()):
            leaves[name] = sorted({leaf for child in children[name] for leaf in leaves.get(child, [child])})
    except CycleError as error:
        raise CandorError(f"{source} goes in a circle: {' > '.join(error.args[1])}. Remove one of those.") from None
    return leaves


def with_leaves(sets: Sets, leaves: Leaves, remarks: list[str]) -> Sets:
    coarse = sorted(sets.names & leaves.keys())
    remarks.append(
        f"Coarse labels, each read as the set of its leaves: {names(coarse)}."
        if coarse
        else warning(f"No row has a coarse label of dataset.hierarchy, which are {names(sorted(leaves))}.")
    )
    every = sorted({*sets.names, *leaves}.union(*leaves.values()))
    forms = Counter(matching_form(name).rstrip(".") for name in every)
    if alike := [name for name in every if forms[matching_form(name).rstrip(".")] > 1]:
        remarks.append(warning(f"In the labels and dataset.hierarchy, these count as different: {names(alike)}."))
    return sets.replaced(lambda name: leaves.get(name, [name]))
