"""A Python file as its top-level names, and what each of them uses. Nothing is imported or run."""

import ast
import functools
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.util import resolve_name
from typing import Any

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LOOKS_UP_NAMES = re.compile(r"(globals|eval|exec|sys\.modules)(\.|$)|.*\.__subclasses__$")
_NO_MEANING = {"ctx", "kind", "type_comment"}


@dataclass(frozen=True, eq=False)
class Statement:
    node: ast.stmt
    file: "SourceFile"
    rank: int  # among those whose order matters: the definitions of one name, or a file's effects

    @functools.cached_property
    def digest(self) -> str:
        """The same whatever the comments, docstrings and layout."""
        return hashlib.sha256(repr([self.rank, _meaning(self.node)]).encode()).hexdigest()

    @functools.cached_property
    def uses(self) -> set[str]:
        """Dotted names, in full. A module's name stands for all of that module."""
        module, inner, found = self.file.module, _imported(self.node, self.file.package), set()
        # In Candor's signatures a class is only a type. In a user's, it may be what an option is converted to.
        for name in _dotted_names(self.node, signatures=not module.startswith("candor.")):
            first, dot, rest = name.partition(".")
            found |= {f"{module}.{name}", *(origin + dot + rest for origin in inner.get(first, ()))}
            if _LOOKS_UP_NAMES.match(name) and not module.startswith("candor."):
                found.add(module)
        return found

    @property
    def decorators(self) -> set[str]:
        nodes = getattr(self.node, "decorator_list", ())
        return {name.partition(".")[0] for node in nodes for name in _dotted_names(node)}


class SourceFile:
    def __init__(self, module: str, source: bytes, *, is_package: bool) -> None:
        self.module = module
        self.package = module if is_package else module.rpartition(".")[0]
        self.definitions: dict[str, list[Statement]] = defaultdict(list)
        self.imports: dict[str, set[str]] = defaultdict(set)  # `*` has the modules that give all their names
        self.effects: list[Statement] = []  # whatever else an import of the file runs
        self.modules: set[str] = set()  # and what that may import
        for node in ast.parse(source).body:
            if not isinstance(node, _DEFINITIONS):
                self.modules |= {alias.name for its in ast.walk(node) if type(its) is ast.Import for alias in its.names}
                for name, origins in _imported(node, self.package).items():
                    self.imports[name] |= origins
                    self.modules |= origins
            if names := _defined(node):
                for name in names:
                    self.definitions[name].append(Statement(node, self, len(self.definitions[name])))
            elif not _is_inert(node):
                self.effects.append(Statement(node, self, len(self.effects)))


def _defined(node: ast.stmt) -> list[str]:
    if isinstance(node, _DEFINITIONS):
        return [node.name]
    targets = node.targets if isinstance(node, ast.Assign) else [node.target] if isinstance(node, ast.AnnAssign) else []
    names = [target.id for target in targets if isinstance(target, ast.Name)]
    return names if len(names) == len(targets) else []


def _is_inert(node: ast.stmt) -> bool:
    if isinstance(node, ast.If):
        return not node.orelse and ast.unparse(node.test) in ("__name__ == '__main__'", "TYPE_CHECKING")
    return isinstance(node, ast.Import | ast.ImportFrom) or _is_docstring(node)


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _imported(statement: ast.stmt, package: str) -> dict[str, set[str]]:
    origins = defaultdict(set)
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                origins[alias.asname or top].add(alias.name if alias.asname else top)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                origins[alias.asname or alias.name].add(module if alias.name == "*" else f"{module}.{alias.name}")
    return origins


def _dotted_names(node: ast.AST, *, signatures: bool = True) -> Iterator[str]:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    children: Iterable[ast.AST] = ast.iter_child_nodes(node) if signatures or not isinstance(node, ast.arg) else ()
    if isinstance(node, ast.Name):
        yield ".".join([node.id, *reversed(parts)])
    elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "isinstance":
        children = node.args[:1]  # to ask whether something is of a class runs none of its code
    for child in children:
        yield from _dotted_names(child, signatures=signatures)


def _meaning(node: Any) -> Any:
    """`ast.dump` keeps docstrings, and differs between Python's versions in the empty fields that it shows."""
    if isinstance(node, list):
        return [_meaning(item) for item in node if not _is_docstring(item)]
    if not isinstance(node, ast.AST):
        return node
    fields = ((name, _meaning(value)) for name, value in ast.iter_fields(node) if name not in _NO_MEANING)
    return type(node).__name__, [(name, value) for name, value in fields if value is not None and value != []]
