"""A frozen model of the transformers library, from the Hugging Face Hub or from a folder.

A text gets the pooling, length, prompt and dense layers that sentence-transformers saved with the model, or else the
mean of its first 256 tokens. A picture gets the pooled output, after the model's own preparation, which may crop it. An
empty cell gives zeros.

A saved model holds its encoder's name and revision. It fetches that same revision, and refuses a folder whose files
have changed. No code from the hub is run, so quantised models and architectures that can fetch kernels are refused.
"""

import hashlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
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

            width = int(cached(encoder.store, [b"width"], measure, width=1, unit="")[0, 0])
        return replace(encoder, width=width, prefix=prefix)

    @property
    def title(self) -> str:
        return f"{self.name} (revision {self.revision[:7]})"

    def __call__(self, items: Sequence[Any]) -> np.ndarray:
        """(n, width) with rows of length 1, from texts or from the paths of pictures."""
        is_text = self.kind == "text"
        order = sorted(range(len(items)), key=lambda n: len(items[n]) if is_text else n)  # so that little is padding
        keys = [self.key(items[n]) for n in order]
        # In a thread of its own, whose OpenMP pool ends with it. A fit that is forked from a live pool hangs.
        with ThreadPoolExecutor(1) as thread:

            def encode(places: list[int]) -> np.ndarray:
                batch = [self.opened(items[order[place]]) for place in places]
                return thread.submit(_embed, self, batch, encoder_device()).result()

            unit = "texts" if is_text else "pictures"
            return cached(self.store, keys, encode, width=self.width, unit=unit)[np.argsort(order)]

    def key(self, item: str | Path) -> bytes:
        """Stands for the item in the cache."""
        options = b"" if self.recipe == 1 else repr((self.prefix, self.greys)).encode()
        return hashlib.sha256(options + _content(item)).digest()

    def opened(self, item: str | Path) -> str | Image.Image:
        if isinstance(item, str):
            return item
        return open_picture(item, stretched if self.recipe == 1 else self.greys or on_full_scale)

    def loaded(self) -> "Loaded":
        """Shared by all callers, so its weights must stay as they are."""
        with _loading(self.name):
            return _load(replace(self, width=0, prefix=None, greys=None))

    @property
    def store(self) -> str:
        """The name of its cache."""
        recipe = "" if self.recipe == 1 else f"-{self.recipe}{'-settings' * self.follows_settings}"
        return f"{self.kind}-{self.revision}{recipe}"


@dataclass(frozen=True)
class Loaded:
    network: Any
    preparer: Any  # the tokenizer, or the processor of pictures
    settings: SentenceSettings | None = None  # for texts

    def embed(self, items: list[Any], prefix: str | None) -> torch.Tensor:
        """(n, width), of any length. A picture gets the model's pooled output, or its first token."""
        if self.settings is not None:
            return self.settings.embed(self.network, self.preparer, items, prefix)
        outputs = self.network(**self.preparer(images=items, return_tensors="pt").to(self.network.device))
        pooled = getattr(outputs, "pooler_output", None)
        return outputs.last_hidden_state[:, 0] if pooled is None else pooled.flatten(1)


def _content(item: str | Path) -> bytes:
    if isinstance(item, str):
        return item.encode()
    with reading_picture(item):
        return item.read_bytes()


def _embed(encoder: Pretrained, items: list[Any], device: torch.device) -> np.ndarray:
    loaded = encoder.loaded()
    try:
        loaded.network.to(device).eval()
        with torch.inference_mode():
            vectors = loaded.embed(items, encoder.prefix)
    except Exception as error:  # a model may load, and yet want other inputs or more memory
        raise CandorError(unsuitable(encoder.name, f"failed on {device} ({_cause(error)})")) from error
    return torch.nn.functional.normalize(vectors).cpu().numpy()


@lru_cache(maxsize=2)
def _load(encoder: Pretrained) -> Loaded:
    import transformers

    files, recipe = EncoderFiles(encoder.name, encoder.revision), encoder.recipe
    files.check_unchanged(recipe)
    if encoder.kind == "image":
        network = load_network(files, is_text=False, recipe=recipe)
        return Loaded(network, files.load(transformers.AutoImageProcessor.from_pretrained))
    settings = SentenceSettings.read(files) if encoder.follows_settings else SentenceSettings()
    network = load_network(files, is_text=True, recipe=recipe)
    return Loaded(network, load_tokenizer(files, recipe=recipe), settings)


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
