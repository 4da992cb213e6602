"""Rewords a message for someone who calls Candor from Python, where options are arguments and not Hydra's keys."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from candor.errors import CandorError, CandorWarning, Notice, Option, is_warning, printable, warning

_LITERALS = {"true": "True", "false": "False", "null": "None"}
_PHRASES = {
    r"Answer them in review\.html.*?that file\.": "Fill in the labels of to_check_, and fit again with it as checked=.",
    r"resolve\.(batch=\d+) resolve\.": r"\1, ",
    r"\bresolve\.(?=[a-z])": "",
    r"Set dataset\.id to a column that names each row once, .*": "The rows of resolved_ are in the order of X.",
    r"write random in the column sample": "set random_sample=True",
    r"Add logger=csv or logger=tensorboard": 'Give the method trainer={"logger": ...}',
    r"Use callbacks=checkpoint": "Add a ModelCheckpoint to its callbacks",
    r"method=supervised needs a true label for every row": "Supervised needs labels= for every row",
    r"dataset\.candidates names the right column": "y holds the sets",
    r"Lower dataset\.validation_share and dataset\.test_share, or use": "Use",
    "\"dataset.(candidate_separator='.')\"": r"\1",
    r"(?<=nothing to resolve\. )(?=The classes are 0, 1)": "scikit-learn's cross_val_predict numbers whole strings "
    "before a fit sees them, so give it y.str.get_dummies('|'). ",
    r"set dataset\.id and dataset\.annotator": "give y a column for each person",
    r"dataset\.label=(?!false)([^;]+);": r'label="\1";',
    r"(?<=see )dataset\.label\b": "labels",
    r"\b(?:dataset|shortlist)\.(\w+)=true": r"\1=True",
    r"\b(?:dataset|shortlist)\.(\w+)=false": r"\1=False",
    r"\bdataset\.(\w+)=([a-z]+)(?: or (unlabelled))?": lambda m: f'{m[1]}="{m[2]}"' + f' or "{m[3]}"' * bool(m[3]),
    r"\b(?:dataset|shortlist)\.(?=[a-z])": "",
    r"\bmethod\.(\w+)\.(\w+)": r"the \2 of the method's \1",
    r"\bmethod\.(\w+)=null": r"the method's \1=None",
    r"\bmethod\.(\w+)": r"the method's \1",
    r"\btrainer\.(\w+)": r"""trainer["\1"]""",
    r"\bline(s? \d)": r"row\1",
}


def _as_argument(option: Option) -> str:
    group, _, name = option.key.rpartition(".")
    if group == "trainer":
        name = f'trainer["{name}"]'
    elif group.startswith("method"):
        part = group.partition(".")[2]
        name = f"the {name} of the method's {part}" if part else f"the method's {name}"
    if option.value is None:
        return name
    value = _LITERALS.get(option.value, option.value)
    return f"{name}={value}" if re.fullmatch(r"True|False|None|-?[\d.]+|['\[].*", value) else f'{name}="{value}"'


def in_python_terms(message: str) -> str:
    if isinstance(message, Notice):
        message = message.spelled(_as_argument, in_python=True)
    reworded = message
    for pattern, replacement in _PHRASES.items():
        reworded = re.sub(pattern, replacement, reworded)  # type: ignore[call-overload]
    return warning("{text}", text=printable(reworded)) if is_warning(message) else printable(reworded)


@contextmanager
def python_errors() -> Iterator[None]:
    try:
        yield
    except CandorError as error:
        error.args = (in_python_terms(error.args[0]),)
        raise


def warn_of(lines: Iterable[str]) -> list[str]:
    """Raise a warning at the estimator's caller for each caution, and return all the lines reworded."""
    lines = list(map(in_python_terms, lines))
    for line in lines:
        if is_warning(line):
            warnings.warn(line, CandorWarning, stacklevel=3)
    return lines
