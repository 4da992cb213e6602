"""A frozen model of the transformers library, from the Hugging Face Hub or from a folder."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import torch

from candor.devices import encoder_device
from candor.errors import CandorError
from candor.files import sha256_of
from candor.readers.encoders.cache import cached
from candor.readers.encoders.pictures import open_picture, reading_picture

Kind = Literal["text", "image"]

_MOST_TOKENS = 256


class EncoderUnavailableError(CandorError):
    """The extra is not installed, or the model is neither on this machine nor within reach."""


@dataclass(frozen=True, kw_only=True)
class Pretrained:
    """A saved model holds these fields, and not the encoder's weights."""

    kind: Kind
    name: str  # on the hub, or an absolute folder
    revision: str  # the hub's commit, or a hash of the folder's files
    width: int

    @classmethod
    def named(cls, name: str, kind: Kind) -> Self:
        if (folder := Path(name).expanduser()).is_dir():
            name, revision = str(folder.resolve()), _folder_revision(folder)
        else:
            with _loading(name):
                from huggingface_hub import hf_hub_download

                revision = Path(hf_hub_download(name, "config.json")).parent.name
        encoder = cls(kind=kind, name=name, revision=revision, width=0)
        return replace(encoder, width=_width(encoder))

    @property
    def title(self) -> str:
        return f"{self.name} (revision {self.revision[:7]})"

    def __call__(self, items: Sequence[Any]) -> np.ndarray:
        """(n, width) with rows of length 1, from texts or from the paths of pictures."""
        is_text = self.kind == "text"
        order = sorted(range(len(items)), key=lambda n: len(items[n]) if is_text else n)  # so that little is padding
        keys = [hashlib.sha256(_content(items[n])).digest() for n in order]
        # In a thread of its own, whose OpenMP pool ends with it. A fit that is forked from a live pool hangs.
        with ThreadPoolExecutor(1) as thread:

            def encode(places: list[int]) -> np.ndarray:
                batch = [items[order[place]] if is_text else open_picture(items[order[place]]) for place in places]
                return thread.submit(_embed, replace(self, width=0), batch, encoder_device()).result()

            name, unit = f"{self.kind}-{self.revision}", "texts" if is_text else "pictures"
            return cached(name, keys, encode, width=self.width, unit=unit)[np.argsort(order)]


def _content(item: str | Path) -> bytes:
    if isinstance(item, str):
        return item.encode()
    with reading_picture(item):
        return item.read_bytes()


def _width(encoder: Pretrained) -> int:
    """Models name it in many ways, so one made-up item is encoded, once for each revision."""
    from PIL import Image

    def measure(places: list[int]) -> np.ndarray:
        item = "a" if encoder.kind == "text" else Image.new("RGB", (32, 32))
        with ThreadPoolExecutor(1) as thread:
            return np.array([[thread.submit(_embed, encoder, [item], encoder_device()).result().shape[1]]])

    return int(cached(f"{encoder.kind}-{encoder.revision}", [b"width"], measure, width=1, unit="")[0, 0])


def _embed(encoder: Pretrained, items: list[Any], device: torch.device) -> np.ndarray:
    """A text is the mean of its tokens. A picture is the model's pooled output, or its first token."""
    model, prepare = _load(encoder, device)
    if encoder.kind == "text":
        longest = min(_MOST_TOKENS, prepare.model_max_length, getattr(model.config, "max_position_embeddings", 1e9))
        inputs = prepare(items, padding=True, truncation=True, max_length=longest, return_tensors="pt")
    else:
        inputs = prepare(images=items, return_tensors="pt")
    with torch.inference_mode():
        outputs = model(**inputs.to(model.device))
    if encoder.kind == "text":
        vectors = (outputs.last_hidden_state * inputs["attention_mask"][..., None]).sum(dim=1)
    else:
        pooled = getattr(outputs, "pooler_output", None)
        vectors = outputs.last_hidden_state[:, 0] if pooled is None else pooled.flatten(1)
    return torch.nn.functional.normalize(vectors).cpu().numpy()


@lru_cache(maxsize=2)
def _load(encoder: Pretrained, device: torch.device) -> tuple[Any, Any]:
    name, is_text = encoder.name, encoder.kind == "text"
    options: dict[str, Any] = {"trust_remote_code": False, "revision": encoder.revision}
    if Path(name).is_absolute() and _folder_revision(Path(name)) != encoder.revision:
        raise CandorError(
            f"The encoder in {name} is missing, or is not the one that the model was fitted with. Put it back, or "
            "train again."
        )
    with _loading(name):
        import transformers

        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # or each forked fit prints a warning
        model, found = transformers.AutoModel.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, **options
        )
        if any(key.startswith("pooler.") for key in found["missing_keys"]):  # its weights would be random
            model.pooler = None
        model = getattr(model, "text_model" if is_text else "vision_model", model)  # CLIP has both
        model = model.get_encoder() if getattr(model.config, "is_encoder_decoder", False) else model
        if (model.main_input_name == "input_ids") != is_text:
            raise CandorError(
                f"The encoder {name} does not take {'texts' if is_text else 'pictures'}. Name another in "
                "dataset.encoder, or one for each kind, as in 'dataset.encoder={text:A,image:B}'."
            )
        reader = transformers.AutoTokenizer if is_text else transformers.AutoImageProcessor
        prepare = reader.from_pretrained(name, **options)
        if is_text and prepare.pad_token is None:
            prepare.pad_token = prepare.eos_token
    return model.to(device).eval(), prepare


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
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise EncoderUnavailableError(
            f"The encoder {name} cannot be loaded ({cause}). Check its name and the network, or download it and give "
            "its folder as dataset.encoder."
        ) from error


def _folder_revision(folder: Path) -> str:
    files = sorted(path for path in folder.glob("*") if path.suffix in (".json", ".txt", ".safetensors", ".bin"))
    return hashlib.sha256(repr([(path.name, sha256_of(path)) for path in files]).encode()).hexdigest()[:40]
