"""What every command does around its work: signals, and messages instead of tracebacks."""

import errno
import inspect
import os
import re
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

from hydra.errors import HydraException, OverrideParseException
from omegaconf.errors import OmegaConfBaseException

from candor.conf.choices import CHECKPOINT_OPTIONS, HOW_TO_RESUME, belongs_to_sweep, choices, sweep_options
from candor.errors import CandorError, suggest
from candor.reporting.terminal import print_in_any_encoding
from candor.runtime.files import cannot_write

_CANNOT_WRITE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.ENOTDIR, errno.EEXIST}


@contextmanager
def command() -> Iterator[None]:
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then hands errors on instead of printing them
    os.environ.setdefault("WANDB_SILENT", "true")
    os.environ.setdefault("WANDB_HTTP_TIMEOUT", "5")  # to log a table, wandb first waits for its server's answer
    print_in_any_encoding()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except (CandorError, HydraException, OmegaConfBaseException) as error:
        print(f"Error: {explain(error)}", *getattr(error, "__notes__", ()), file=sys.stderr)
        sys.exit(1)
    except OSError as error:  # Hydra makes the output folder itself
        if error.errno not in _CANNOT_WRITE:
            raise
        print(f"Error: {cannot_write(error.filename or 'to the output folder', error)}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt as interruption:
        print("Interrupted. Finished results are kept.", *getattr(interruption, "__notes__", ()), file=sys.stderr)
        sys.exit(130)


def explain(error: Exception) -> str:
    """Hydra's messages, reworded where they would send a newcomer the wrong way."""
    message = str(error).strip()
    if isinstance(error, OverrideParseException) and (reason := re.search(r"while evaluating (.+)", message)):
        return f"Cannot read {reason[1]}"
    if isinstance(error, OverrideParseException) or "LexerNoViableAlt" in message:
        return (
            f"Cannot read the argument {getattr(error, 'override', '')}. Write each option as key=value, and put "
            """inner quotes around a value with punctuation or accents: "data_dir='my, données'"."""
        )
    if unset := re.search(r"(?:Missing mandatory value|MissingMandatoryValue.*): (\S+)", message):
        return f"Give {unset[1]}=... on the command line. --help shows examples."
    named = re.search(r"Could not (?:override|find) '(\w+)", message)
    if named and named[1] in sweep_options():
        return belongs_to_sweep(named[1])
    if missing := re.search(r"Could not find '(dataset|method|callbacks|logger)/(.+?)'", message):
        group, name = missing.groups()
        return f"There is no {group.removesuffix('s')} named {name}. {suggest(name, choices(group), most=50)}"
    if unknown := re.match(r"Could not override '(.+?)'", message):
        key = unknown[1]
        if f"+{key}={{" in message:
            return f"Write +{key}={{...}} with a plus to add these keys, and put '~{key}' first to drop the others."
        return _unknown_option(key, beside=getattr(error.__cause__, "parent_node", None) or ())
    return message


def _unknown_option(key: str, *, beside: Iterable[Any]) -> str:
    """`beside` are the keys that the configuration has in its place."""
    group, dot, name = key.rpartition(".")
    if name in CHECKPOINT_OPTIONS:
        return HOW_TO_RESUME
    known = {str(other): f"{group}{dot}{other}" for other in beside}
    if group == "trainer":
        from pytorch_lightning import Trainer

        known = {other: f"+trainer.{other}" for other in inspect.signature(Trainer).parameters} | known
    if name in known and group == "trainer":
        return f"The configuration leaves out {key}, so it needs a plus: +{key}=..."
    nearest = "".join(f"Did you mean {known[other]}? " for other in get_close_matches(name, known, n=1))
    advice = f"There is no option {key}. {nearest}Add `--cfg job` to the rest of the command to list its options."
    if group == "trainer":
        return advice
    return f"{advice} An argument that the configuration leaves out is set with a plus before its key."
