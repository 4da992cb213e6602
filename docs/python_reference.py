"""The reference of the Python API, as Markdown, from the docstrings."""

import ast
import inspect
import re
from collections import defaultdict
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import candor

ROOT = Path(candor.__file__).parent
# Public, although their modules have no `__all__`.
UNDECLARED = {"candor.reporting.sweeps": ["read_sweep"], "candor.pipelines.partial_labels.checking": ["shuffled"]}
SECTION = re.compile(r"^(Args|Attributes|Returns|Raises|Yields):\n", re.MULTILINE)
ENTRY = re.compile(r"^    (\w+): (.*(?:\n        .*)*)", re.MULTILINE)


def escaped(text: str) -> str:
    """Outside backticks, a docstring is plain text, in which p_k and a * b mean no emphasis."""
    return re.sub(r"(`[^`]*`)|([*_<\[\\])", lambda found: found[1] or f"\\{found[2]}", text)


def own_docstring(thing: Any) -> str:
    """Neither an inherited one, nor the signature that a dataclass makes up."""
    text = (vars(thing).get("__doc__") if isinstance(thing, type) else thing.__doc__) or ""
    return "" if text.startswith(f"{getattr(thing, '__name__', '')}(") else inspect.cleandoc(text)


def description(thing: Any) -> str:
    """A docstring without its lists of arguments."""
    return escaped(SECTION.split(own_docstring(thing))[0].strip())


def module_description(path: Path) -> str:
    return escaped(ast.get_docstring(ast.parse(path.read_text(encoding="utf-8"))) or "")


def entries(section: str) -> dict[str, str]:
    return {name: escaped(" ".join(text.split())) for name, text in ENTRY.findall(section)}


def sections(thing: Any) -> dict[str, str]:
    _, *parts = SECTION.split(own_docstring(thing))
    return dict(zip(parts[::2], parts[1::2], strict=True))


def arguments(thing: Any) -> dict[str, str]:
    """What each argument means, by the docstring of the function, or of the class and its bases."""
    found: dict[str, str] = {}
    for owner in reversed(getattr(thing, "__mro__", [thing])):
        found |= entries(sections(owner).get("Args", ""))
    return found


def public_modules() -> dict[str, list[str]]:
    """The names that each module declares in `__all__`."""
    folders = [ROOT, *(path.parent for path in ROOT.glob("*/__init__.py"))]
    paths = [path for folder in folders for path in folder.glob("*.py" if folder == ROOT else "**/*.py")]
    declaring = [path for path in paths if "__all__ = " in path.read_text(encoding="utf-8")]
    names = [".".join(["candor", *path.relative_to(ROOT).with_suffix("").parts]) for path in declaring]
    return {name: import_module(name).__all__ for name in sorted(name.removesuffix(".__init__") for name in names)}


def configured_names() -> dict[str, list[str]]:
    """Candor's classes and functions that a data set, a method or another choice in conf/ names, by their module."""
    texts = [path.read_text(encoding="utf-8") for path in ROOT.glob("conf/*/*.yaml")]
    found = defaultdict(list)
    for module, name in sorted(set(re.findall(r"_target_: (candor[\w.]*)\.(\w+)", "\n".join(texts)))):
        found[module].append(name)
    return found


def public_interface() -> str:
    declared, configured = public_modules(), configured_names()
    front_door = ", ".join(f"`{name}`" for name in declared.pop("candor"))
    parts = [f"`import candor` offers {front_door}."]
    modules = UNDECLARED | configured | declared
    for module in sorted(modules, key=lambda name: (name != "candor.estimators", name)):
        summary = description(import_module(module)).partition("\n\n")[0]
        parts += [f"## {escaped(module.removeprefix('candor.'))}", f"```{{py:module}} {module}\n```", summary]
        names = dict.fromkeys([*modules[module], *configured.get(module, [])])
        parts += [_entry(name, resolve_name(f"{module}:{name}")) for name in names]
    return "\n\n".join(parts)


def _entry(name: str, thing: Any) -> str:
    if isinstance(thing, type):
        body = [_bases(thing), _documentation(thing), *_members(thing)]
        return _directive("class", name + _signature(thing), "\n\n".join(body), depth=2)
    if inspect.isfunction(thing):
        return _directive("function", name + _signature(thing), _documentation(thing))
    return _directive("data", name, f"An annotation that checks an option: `{_limits(thing)}`.")


def _limits(annotation: Any) -> str:
    kind, marks = annotation.__origin__, annotation.__metadata__
    limits = [limit for mark in marks for limit in getattr(mark, "metadata", [])]
    return ", ".join([kind.__name__, *(re.sub(r"^\w+\((.*)\)$", r"\1", repr(limit)) for limit in limits)])


def _bases(cls: type) -> str:
    names = [f"`{base.__name__}`" for base in cls.__bases__ if base is not object and base.__name__[0] != "_"]
    return f"Based on {' and '.join(names)}." if names else ""


def _members(cls: type) -> list[str]:
    found = []
    for name, member in vars(cls).items():
        function = getattr(member, "fget", None) or getattr(member, "func", None) or getattr(member, "__func__", member)
        if name.startswith("_") or not inspect.isfunction(function) or not own_docstring(function):
            continue
        if function.__name__ != name:  # the default of a field
            continue
        is_method = inspect.isfunction(member) or isinstance(member, classmethod | staticmethod)
        kind, title = ("method", name + _signature(getattr(cls, name))) if is_method else ("property", name)
        found.append(_directive(kind, title, _documentation(function)))
    return found


def _documentation(thing: Any) -> str:
    parts = [description(thing)]
    for title, text in sections(thing).items():
        listed = "\n".join(f"- `{name}`: {meaning}" for name, meaning in entries(text).items())
        parts += [f"**{'Arguments' if title == 'Args' else title}**", listed or escaped(" ".join(text.split()))]
    return "\n\n".join(parts)


def _signature(thing: Any) -> str:
    """Without annotations, and with an ellipsis for a default that is no plain value."""
    try:
        parameters = inspect.signature(thing).parameters.values()
    except ValueError:  # an exception's class has none
        return ""
    parameters = [parameter for parameter in parameters if parameter.name != "self"]
    words = [_parameter(parameter) for parameter in parameters]
    positional = list(takewhile(lambda parameter: parameter.kind < parameter.KEYWORD_ONLY, parameters))
    kinds = {parameter.kind for parameter in parameters}
    if inspect.Parameter.KEYWORD_ONLY in kinds and inspect.Parameter.VAR_POSITIONAL not in kinds:
        words.insert(len(positional), "*")
    return "" if words[:1] == ["*args"] else f"({', '.join(words)})"


def _parameter(parameter: inspect.Parameter) -> str:
    if parameter.default is parameter.empty:
        return str(parameter.replace(annotation=parameter.empty))
    is_plain = isinstance(parameter.default, str | int | float | tuple | None) and "<" not in repr(parameter.default)
    return f"{parameter.name}={repr(parameter.default) if is_plain else '...'}"


def _directive(kind: str, title: str, body: str, depth: int = 1) -> str:
    fence = "`" * (2 + depth)
    return f"{fence}{{py:{kind}}} {title}\n\n{body}\n{fence}"
