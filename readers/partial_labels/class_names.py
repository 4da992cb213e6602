"""From answers as typed to classes: spellings are merged, and abstentions, refusals and failures are no vote.

Annotators agree on a real class, but hardly on when to abstain. That agreement judges answers such as `None`, `error`,
`unsure` and 0, and the run asks if they could be either. It also asks if annotators agree on which of two spellings to
use, as with `Polish` and `polish`. Any other rare answer is a class.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import filterfalse

import numpy as np
from scipy import sparse

from candor.errors import names
from candor.readers.partial_labels.options import TableOptions
from candor.readers.partial_labels.sets import Sets
from candor.readers.partial_labels.spellings import bare, form_of, is_sentence
from candor.tabular.numbers import as_whole, is_missing
from candor.tabular.source import Source
from candor.tabular.votes import NAMELESS, agreement, overall_agreement

_FAILURE = re.compile(
    r"\W*((not |un)pars\w+|pars\w+ fail\w*|failed to pars\w+|invalid (response|output|answer)"
    r"|i('m| am) sorry\b.*|sorry\b.+ .+|i apologi.*|as an? (ai|language) .*)\W*"
)
_MAY_BE_A_FAILURE = re.compile(
    r"\W*((pars\w+|api|json|format) (error|fail\w*)|no (response|output|vote)|invalid format|error:.+|sorry\b.*)\W*"
)
_DECLINES = re.compile(
    r"\W*(abstain\w*|abstention|skip(ped)?|no answer|(i |i'm |i am )?(can ?not|can't|don't|do not|unable to|won't) "
    r"(know|tell|say|decide|determine|classify|answer|help|assist|provide|label)\b.*)\W*"
)
_MAY_BE_A_CLASS = ("na", "n/a", "none", "null")  # North America, not applicable, a grade, a hypothesis
_ERRORS = re.compile(r"\W*(error|invalid|failed|timeout|refus(ed|al))\W*")
_UNSURE = re.compile(r"\W*(unsure|(i'm |i am )?not sure|unknown|unclear|uncertain|undecided|idk)\W*")


def with_classes(sets: Sets, options: TableOptions, source: Source, coarse: Collection[str]) -> tuple[Sets, list[str]]:
    """The sets with one name for each class, and the answers that were taken for no vote."""
    given, typed = options.answers("classes"), sets.uses()
    spelling = as_known(typed, [*given, *coarse]) if given else _usual_spellings(sets, source)
    if given and not spelling:
        template = "No answer in {path} is among `dataset.classes`. List the classes as the answers name them: {found}."
        raise source.error(template, found=names(list(typed)))
    spelling |= dict.fromkeys(as_known(typed, options.answers("abstain")), "")
    sets = sets.renamed(lambda name: spelling.get(name, ""))
    inferred = set() if given or sets.classes else _Answers(sets, options, source).no_votes()
    sets = sets.renamed(lambda name: "" if name in inferred else name)
    none = [name for name, _ in typed.most_common() if not spelling.get(name) or spelling[name] in inferred]
    if merged := [f"{name} as {usual}" for name, usual in spelling.items() if usual not in (name, "")]:
        source.note("Read {merged}.", merged=names(merged, most=5))
    if none:
        source.note(
            "{count:,} answers count as no {what}: {which}. If one is a class, list all in `dataset.classes`.",
            count=sum(map(typed.__getitem__, none)),
            what="vote" if sets.ballots else "label",
            which=names([f"{name[:40]!r} ({typed[name]:,})" for name in none], most=5),
        )
    return (replace(sets, classes=sorted(given)) if given else sets), none


def as_known(answers: Collection[str], classes: Collection[str]) -> dict[str, str]:
    """The class that each answer spells, if any."""
    known = {form_of(as_whole(name)): name for name in classes}
    found = {name: name if name in classes else known.get(form_of(as_whole(name))) for name in answers}
    return {name: match for name, match in found.items() if match}


def is_no_answer(name: str) -> bool:
    """For an answer that is none of a model's classes."""
    marks = (_FAILURE, _MAY_BE_A_FAILURE, _DECLINES, _ERRORS, re.compile(r"-(1|9+)(\.0)?"))
    return is_missing(name) or is_sentence(name) or any(mark.fullmatch(form_of(name)) for mark in marks)


def _usual_spellings(sets: Sets, source: Source) -> dict[str, str]:
    """The commonest plain spelling stands for the others. Names that share a set are different classes."""
    uses, usual = sets.uses(), dict[str, str]()
    if len(set(map(form_of, uses))) == len(uses):
        return dict(zip(uses, uses, strict=True))
    for name in sorted(uses, key=lambda name: (bare(name) != name, -uses[name], not name.islower(), name)):
        usual.setdefault(form_of(name), bare(name))
    spelling = {name: usual[form_of(name)] for name in uses}
    common = [name for name in uses if spelling[name] != name and 0 < uses[spelling[name]] < 4 * uses[name]]
    if any(sets.classes or {name, spelling[name]} <= set(cell) for name in common for cell in sets.answers.distinct):
        return dict(zip(uses, uses, strict=True))
    is_a_habit = 2 * len({spelling[name] for name in uses if spelling[name] != name}) > len(usual)
    doubtful = [name for name in common if len(name) <= 2 and name == bare(name)]
    doubtful += [name for name in common if not is_a_habit and _are_told_apart(sets, [name, spelling[name]])]
    if doubtful:
        raise source.ask(
            "In {path}, the answers {name} and {other} differ only in letter case or punctuation. Does that count?",
            "They are one class: `dataset.classes={merged}`.",
            "They are two: `dataset.classes={apart}`.",
            name=doubtful[0],
            other=spelling[doubtful[0]],
            merged=sorted(filterfalse(is_no_answer, usual.values())),
            apart=sorted(filterfalse(is_no_answer, {*usual.values(), *doubtful})),
        )
    return spelling


def _are_told_apart(sets: Sets, spellings: list[str]) -> bool:
    """Whether annotators agree on which to use, as with Polish and polish."""
    return sets.ballots is not None and overall_agreement(sets.ballots.counts(spellings, rows=len(sets))) > 0.3


class _Answers:
    """Judges the answers that may be no class. Annotators agree on a class, but hardly on when to give no answer."""

    def __init__(self, sets: Sets, options: TableOptions, source: Source) -> None:
        self.sets, self.options, self.source, self.uses = sets, options, source, sets.uses()
        self.shared = {name for members in sets.answers.distinct if len(members) > 1 for name in members}
        short = sum(count for name, count in self.uses.items() if len(name.split()) < 4 and not is_sentence(name))
        self.are_short = short > 0.6 * self.uses.total()
        self.commonest = {name.casefold() for name, _ in self.uses.most_common(20)}
        self.names = [name for name in self.uses if not self._is_surely_none(name)]

    def no_votes(self) -> set[str]:
        verdicts = self._verdicts()
        self.names = [name for name in self.names if verdicts.get(name) != "none"]
        if doubtful := [name for name in self.names if verdicts.get(name) == "ask"]:
            raise self.source.ask(
                "In {path}, {count:,} of the {total:,} answers are {doubtful}. Is that a class?",
                "It is no answer, and the classes are {others}: `dataset.abstain={abstain}`.",
                "It is a class like those: `dataset.classes={classes}`.",
                count=sum(self.uses[name] for name in doubtful),
                total=len(self.sets.answers),
                doubtful=names(list(map(repr, doubtful)), most=3),
                others=names(sorted(set(self.names).difference(doubtful))),
                abstain=[*self.options.answers("abstain"), *doubtful],
                classes=sorted(self.names),
            )
        return set(self.uses).difference(self.names)

    def _is_surely_none(self, name: str) -> bool:
        if name in self.shared and not self.sets.ballots:
            return False
        if re.fullmatch(r"-(1|9+)", name):  # unless it is a sign, or part of a scale
            size = name[1:]
            is_a_sign = f"+{size}" in self.uses or set(filterfalse(is_no_answer, self.uses)) <= {"0", size}
            return not is_a_sign and ("-2" if name == "-1" else str(int(name) + 1)) not in self.uses
        if is_missing(name):
            return name.casefold() not in _MAY_BE_A_CLASS and not (name == "-" and "+" in self.uses)
        return bool(_FAILURE.fullmatch(form_of(name))) or (self._explains(name) and self.uses[name] < 5)

    def _explains(self, name: str) -> bool:
        """A sentence among short names, which is long or has one of them in it."""
        if not (self.are_short and is_sentence(name)) or name in self.shared:
            return False
        words = set(re.findall(r"\w+", name.casefold()))
        return len(words) > 7 or not words.isdisjoint(self.commonest)

    def _verdicts(self) -> dict[str, str]:
        """For each suspect answer: none, class or ask."""
        shared = self.shared - ({"NA", "N/A", "None"} if self.sets.ballots else set())
        rules = {name: rule for name in self.names if name not in shared and (rule := self._rule(name))}
        if not rules or self.sets.ballots is None:
            return {name: rule[2] for name, rule in rules.items()}
        found = self._by_agreement(rules, self.sets.ballots.counts(self.names, rows=len(self.sets)))
        if found.get("-1") == found.get("0") == "ask":
            return found | {"-1": "class"}
        if found.get("-1") == "none" or (found.get("-1") == "ask" and self._is_the_silence_of_rules()):
            return found | {"-1": "none", "0": "class"}
        return found

    def _by_agreement(self, rules: dict[str, tuple[str, str, str]], counts: sparse.csr_array) -> dict[str, str]:
        kappa, words = agreement(counts), rules.keys() - {"-1", "0"}
        usual, found = overall_agreement(counts[:, [name not in words for name in self.names]]), {}
        for name, (if_low, if_high, otherwise) in rules.items():
            column = self.names.index(name)
            among = usual if name in words else overall_agreement(counts[:, np.arange(len(kappa)) != column])
            found[name] = otherwise if among < 0.1 else if_low if kappa[column] < among / 3 else if_high
            if found[name] == "gap":
                found[name] = self._of_a_common_gap(name, counts.toarray(), column)
        return found

    def _rule(self, name: str) -> tuple[str, str, str] | None:
        """The verdict if annotators hardly agree on it, if they do, and if the data cannot show that.

        The verdict "gap" leaves it to `_of_a_common_gap`.
        """
        form = form_of(name)
        if is_missing(name):
            return self._rule_for_a_gap(name)
        if name in ("-1", "0"):
            return self._rule_for_a_number(name)
        if _DECLINES.fullmatch(form):
            return "none", "none" if self._explains(name) else "ask", "none" if is_sentence(name) else "ask"
        is_a_marker = name.isupper() and sum(map(str.isupper, self.names)) < len(self.names) / 2
        if _MAY_BE_A_FAILURE.fullmatch(form) or self._explains(name) or (is_a_marker and _ERRORS.fullmatch(form)):
            return "none", "gap", "none" if is_a_marker or self.uses[name] < 0.15 * self.uses.total() else "ask"
        return self._rule_for_words(name)

    def _rule_for_a_number(self, name: str) -> tuple[str, str, str] | None:
        """Rules abstain with −1 beside 0 and 1, or with 0 beside other numbers."""
        if name == "-1":
            return ("none", "ask", "ask") if {"0", "1"} <= set(self.names) and "-2" not in self.names else None
        is_suspect = "-1" in self.names if "-1" in self.uses else self.uses[name] > self.uses.total() / 5
        return ("ask", "class", "class") if is_suspect and len(self.names) > 2 else None

    def _rule_for_words(self, name: str) -> tuple[str, str, str] | None:
        """For those that are a class unless annotators hardly agree on them."""
        form, sentence = form_of(name), is_sentence(name)
        if _ERRORS.fullmatch(form) or _UNSURE.fullmatch(form):
            return "none" if _ERRORS.fullmatch(form) else "ask", "class", "class"
        is_long = self.are_short and (sentence or (len(name.split()) > 3 and re.search(r", |[.!?]$", name)))
        return ("ask", "class", "ask") if is_long else ("ask", "class", "class") if self._is_odd(name) else None

    def _is_odd(self, name: str) -> bool:
        """A code such as 99 beside a short scale, a class with a remark, or a phrase among short names."""
        if re.fullmatch(r"9+", name):
            return "1" in self.uses and str(int(name) - 1) not in self.uses
        has_a_remark = name.partition(" (")[0].casefold() in self.commonest - {name.casefold()}
        return has_a_remark or (self.are_short and len(name.split()) > 3 and self.uses[name] >= 5)

    def _rule_for_a_gap(self, name: str) -> tuple[str, str, str] | None:
        if name == "-" or (name == "none" and not self.sets.ballots and not self.shared):
            return None
        if self.sets.ballots:
            return ("ask", "class", "class") if name == "none" else ("none", "gap", "none")
        if self.options.empty_sets:
            return None if self.options.empty_sets == "error" else ("none", "none", "none")
        return "", "", "ask" if name.casefold() == "none" or self._are_codes else "none"

    def _of_a_common_gap(self, name: str, counts: np.ndarray, column: int) -> str:
        """Gaps also agree where nobody saw an item. Only a class wins items on which the votes differ."""
        is_unanimous = counts[:, column] == counts.sum(axis=1).clip(min=1)
        wins = (2 * counts[:, column] > counts.sum(axis=1))[~is_unanimous].sum()
        acts_as_a_class = agreement(counts[~is_unanimous])[column] > 0.1 and wins > 0.15 * is_unanimous.sum()
        if name.casefold() == "none" or not is_missing(name):
            return "class" if acts_as_a_class else "ask"
        is_unsaid = is_unanimous.any() and not self.options.empty_sets
        return "ask" if self._are_codes or (acts_as_a_class and is_unsaid) else "none"

    @property
    def _are_codes(self) -> bool:
        return "NA" in self.names and all(name.isupper() and 1 < len(name) < 6 for name in self.names)

    def _is_the_silence_of_rules(self) -> bool:
        """Whether most voters give −1 and just one other answer."""
        votes = self.sets.as_ballots().votes(["0", "1"], rows=len(self.sets))
        ones = np.bincount(votes.annotator, votes.answers.toarray()[:, 1])
        return NAMELESS not in votes.annotators and np.mean((ones == 0) | (ones == votes.per_annotator)) > 0.6


def check_class_names(sets: Sets, source: Source, layout: str) -> None:
    """Stop at the signs that cells were split wrongly, or hold no classes at all."""
    uses = sets.uses()
    once = [name for name, count in uses.items() if count == 1 and not name.isdigit()]
    fractions = [name for name in uses if re.fullmatch(r"0\.\d+", name)]
    signs = {
        "look like probabilities": fractions if len(fractions) > max(3, len(uses) / 2) else [],
        "look like pieces of a printed list": [name for name in uses if _is_a_fragment(name)],
        "look like several others joined": [name for name in uses if _is_several(name, uses)],
        "occur only once, like most": once if len(once) > max(10, len(uses) / 2) else [],
    }
    for sign, odd in signs.items():
        if odd:
            raise source.ask(
                "In {path}, these answers {sign}: {odd}. Are they classes?",
                "If not, check `dataset.candidates`, and write each set as names joined by |, or as a JSON list.",
                "If they are, set `dataset.layout={layout}`.",
                sign=sign,
                odd=names(list(map(repr, odd)), most=3),
                layout=layout,
            )


def _is_a_fragment(name: str) -> bool:
    return '": ' in name or any(name.count(left) > name.count(right) for left, right in ("()", "[]", "{}"))


def _is_several(name: str, classes: Collection[str]) -> bool:
    parts = re.split(r"\s*[/+&|;,]\s*| or ", name)
    return len(parts) > 1 and all(part in classes for part in parts)
