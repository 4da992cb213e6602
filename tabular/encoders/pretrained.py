"""A frozen model of the transformers library, from the Hugging Face Hub or from a folder.

A text gets the pooling, length, prompt and dense layers that sentence-transformers saved with the model, or else the
mean of its first 256 tokens. A picture gets the pooled output, after the model's own preparation, which may crop it. An
empty cell gives zeros.

A saved model holds its encoder's name and revision. It fetches that same revision, and refuses a folder whose files
have changed. No code from the hub is run, so quantised models and architectures that can fetch kernels are refused.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import torch
from PIL import Image

from candor.devices import encoder_device
from candor.errors import CandorError, Notice
from candor.tabular.encoders.cache import cached
from candor.tabular.encoders.files import EncoderFiles, EncoderUnavailableError, unsuitable
from candor.tabular.encoders.parts import load_network, load_tokenizer
from candor.tabular.encoders.pictures import GreyScale, on_full_scale, open_picture, reading_picture, stretched
from candor.tabular.encoders.sentences import SentenceSettings

Kind = Literal["text", "image"]

DEFAULTS = {"text": "sentence-transformers/all-MiniLM-L6-v2", "image": "facebook/dinov2-small"}
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# How a model's files become vectors. Raise it whenever they change, and keep the earlier ways for saved models.
# Recipe 1 ignores the settings of sentence-transformers, stretches each deep picture alone, and hashes fewer files.
_RECIPE = 2


@dataclass(frozen=True, kw_only=True)
class Pretrained:
    """A saved model holds these fields, and not the encoder's weights."""

    kind: Kind
    name: str  # on the hub, or an absolute folder
    revision: str  # the hub's commit, or a hash of the folder's files
    width: int
    recipe: int = 1
    follows_settings: bool = False  # those that sentence-transformers saved with it
    prefix: str | None = None  # goes before each text; None for the model's own prompt
    greys: GreyScale | None = None

    @classmethod
    def named(cls, name: str, kind: Kind, *, prefix: str | None = None) -> Self:
        with _loading(name):
            files = EncoderFiles.named(name, _RECIPE)
            # The default's own settings are the plain ones, so it works offline without their files.
            follows = kind == "text" and name != DEFAULTS["text"] and files.has_settings()
        encoder = cls(
            kind=kind, name=files.name, revision=files.revision, width=0, recipe=_RECIPE, follows_settings=follows
        )
        # Models name their width in many ways, so one made-up item is encoded, once for each revision.
        item = "a" if kind == "text" else Image.new("RGB", (32, 32))
        with ThreadPoolExecutor(1) as thread:

            def measure(places: list[int]) -> np.ndarray:
                return np.array([[thread.submit(_embed, encoder, [item], encoder_device()).result().shape[1]]])

            width = int(cached(encoder._store, [b"width"], measure, width=1, unit="")[0, 0])
        return replace(encoder, width=width, prefix=prefix)

    @property
    def title(self) -> str:
        return f"{self.name} (revision {self.revision[:7]})"

    def __call__(self, items: Sequence[Any]) -> np.ndarray:
        """(n, width) with rows of length 1, from texts or from the paths of pictures."""
        is_text = self.kind == "text"
        order = sorted(range(len(items)), key=lambda n: len(items[n]) if is_text else n)  # so that little is padding
        options = b"" if self.recipe == 1 else repr((self.prefix, self.greys)).encode()
        keys = [hashlib.sha256(options + _content(items[n])).digest() for n in order]
        to_8_bits = stretched if self.recipe == 1 else self.greys or on_full_scale
        # In a thread of its own, whose OpenMP pool ends with it. A fit that is forked from a live pool hangs.
        with ThreadPoolExecutor(1) as thread:

            def encode(places: list[int]) -> np.ndarray:
                batch = [items[order[place]] for place in places]
                batch = batch if is_text else [open_picture(path, to_8_bits) for path in batch]
                return thread.submit(_embed, self, batch, encoder_device()).result()

            unit = "texts" if is_text else "pictures"
            return cached(self._store, keys, encode, width=self.width, unit=unit)[np.argsort(order)]

    @property
    def _store(self) -> str:
        recipe = "" if self.recipe == 1 else f"-{self.recipe}{'-settings' * self.follows_settings}"
        return f"{self.kind}-{self.revision}{recipe}"


def _content(item: str | Path) -> bytes:
    if isinstance(item, str):
        return item.encode()
    with reading_picture(item):
        return item.read_bytes()


def _embed(encoder: Pretrained, items: list[Any], device: torch.device) -> np.ndarray:
    with _loading(encoder.name):
        network, embed = _load(replace(encoder, width=0, prefix=None, greys=None))
    try:
        network.to(device).eval()
        with torch.inference_mode():
            vectors = embed(items, encoder.prefix) if encoder.kind == "text" else embed(items)
    except Exception as error:  # a model may load, and yet want other inputs or more memory
        raise CandorError(unsuitable(encoder.name, f"failed on {device} ({_cause(error)})")) from error
    return torch.nn.functional.normalize(vectors).cpu().numpy()


@lru_cache(maxsize=2)
def _load(encoder: Pretrained) -> tuple[Any, Callable[..., torch.Tensor]]:
    """The network, and the function that embeds with it."""
    import transformers

    files, recipe = EncoderFiles(encoder.name, encoder.revision), encoder.recipe
    files.check_unchanged(recipe)
    if encoder.kind == "image":
        network = load_network(files, is_text=False, recipe=recipe)
        return network, partial(_pooled_pictures, network, files.load(transformers.AutoImageProcessor.from_pretrained))
    settings = SentenceSettings.read(files) if encoder.follows_settings else SentenceSettings()
    network = load_network(files, is_text=True, recipe=recipe)
    return network, partial(settings.embed, network, load_tokenizer(files, recipe=recipe))


def _pooled_pictures(network: Any, processor: Any, pictures: list[Image.Image]) -> torch.Tensor:
    """The model's pooled output, or its first token."""
    outputs = network(**processor(images=pictures, return_tensors="pt").to(network.device))
    pooled = getattr(outputs, "pooler_output", None)
    return outputs.last_hidden_state[:, 0] if pooled is None else pooled.flatten(1)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except CandorError:
        raise
    except ImportError as error:
        raise EncoderUnavailableError(
            f"The encoder {name} needs an extra ({str(error).strip()}). Install it with pip install '.[encoders]'."
        ) from error
    except Exception as error:  # the libraries share no class of error, and tokenizers raises a bare Exception
        template = (
            "The encoder {name} cannot be loaded ({cause}). Check its name and the network, or download it anew and "
            "give its folder as `dataset.encoder`."
        )
        raise EncoderUnavailableError(Notice(template, name=name, cause=_cause(error))) from error


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".strip().partition("\n")[0]
