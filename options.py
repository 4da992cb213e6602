"""Checks options against the annotations of the class that takes them."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Annotated, Any, TypeVar, get_args, get_type_hints

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError

from candor.errors import CandorError, suggest

__all__ = ["Count", "Factory", "Natural", "NonNegative", "Positive", "PositiveShare", "Probability", "Share", "checked"]

Name = Annotated[str, Field(coerce_numbers_to_str=True)]  # a column may be called 2024
Count = Annotated[int, Field(gt=0)]
Natural = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Probability = Annotated[float, Field(ge=0, le=1)]
Share = Annotated[float, Field(ge=0, lt=1)]
PositiveShare = Annotated[float, Field(gt=0, lt=1)]


@dataclass(frozen=True)
class BuiltLater:
    """Marks an option that takes a class or function to call later, so a config need not say `_partial_`."""

    also_takes: tuple[str, ...] = ()  # keys of that config node which are not for its `_target_`
    only_functions: bool = False  # a class, or a function that lacks no argument, is called at once


Factory = Annotated[Callable[..., Any], BuiltLater()]
Transform = Annotated[Callable[..., Any], BuiltLater(only_functions=True)]

Class = TypeVar("Class", bound=type)


def default_epochs(epochs: int) -> AfterValidator:
    """Adds `max_epochs` to Trainer arguments that do not limit the fit. Lightning would otherwise run 1,000 epochs."""

    def with_length(trainer: dict[str, Any]) -> dict[str, Any]:
        has_length = any(trainer.get(name) is not None for name in ("max_epochs", "max_steps", "max_time"))
        return trainer if has_length else trainer | {"max_epochs": epochs}

    return AfterValidator(with_length)


def checked(cls: Class) -> Class:
    """Make the class `cls` check and convert its keyword arguments, so that a bad option is refused at once."""
    initialise = cls.__init__  # type: ignore[misc]

    @functools.wraps(initialise)
    def check_then_initialise(self: Any, **options: Any) -> None:
        initialise(self, **check_options(initialise, options, prefix=f"{cls.__name__}."))

    cls.__init__ = check_then_initialise  # type: ignore[misc]
    return cls


def check_options(function: Callable[..., Any], options: Mapping[str, Any], *, prefix: str) -> dict[str, Any]:
    """Return `options` converted to the types that `function` declares. Errors name `prefix` + option."""
    parameters = inspect.signature(function).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    converted = dict(options)
    for name, value in options.items():
        if name not in parameters and not takes_any:
            known = [known for known in parameters if known != "self"]
            raise CandorError(f"There is no option {prefix}{name}. {suggest(name, known)}")
        try:
            [result] = _adapter(function, name).validate_python([value])
        except ValidationError as error:
            wanted = " or ".join(problem["msg"].removeprefix("Input should be ") for problem in error.errors())
            raise CandorError(f"{prefix}{name} is {value!r}, but should be {wanted}.") from None
        if not isinstance(result, Iterator):  # pydantic turns a list given for an Iterable into one that runs once
            converted[name] = result
    return converted


def as_list(given: Any) -> list[Any]:
    """For an option that takes nothing, one thing or several."""
    return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]


def drawn_seed(random_state: Any) -> int:
    """From scikit-learn's kind of `random_state`."""
    from sklearn.utils import check_random_state

    state = check_random_state(random_state)
    return int(random_state) if isinstance(random_state, Integral) else int(state.randint(2**31))


def built_later(function: Callable[..., Any], name: str) -> BuiltLater | None:
    """That mark, if the parameter has it."""
    hints = [_hints(function).get(name)]
    for hint in hints:
        hints += get_args(hint)
    return next((hint for hint in hints if isinstance(hint, BuiltLater)), None)


@functools.cache
def _hints(function: Callable[..., Any]) -> dict[str, Any]:
    try:
        return get_type_hints(function, include_extras=True)
    except (NameError, TypeError):  # a library may import its types for the type checker only
        return {}


@functools.cache
def _adapter(function: Callable[..., Any], name: str) -> TypeAdapter[Any]:
    hint = _hints(function).get(name, Any)
    # pydantic refuses a config for a bare dataclass, but takes one for a list of them.
    return TypeAdapter(list[hint], config=ConfigDict(arbitrary_types_allowed=True))  # type: ignore[valid-type]
