"""Makes one vector of a text's tokens, as the files that sentence-transformers saves with a model say."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.functional import linear, normalize

from candor.errors import CandorError, refusal
from candor.tabular.encoders.files import EncoderFiles, unsuitable

_PLAIN_TOKENS = 256  # for a model without settings
_NO_LIMIT = 2**31 - 1
_TOKENS_AT_ONCE = 32 * 512
# Older files have a flag for each pooling. Several are joined in this order.
_POOLING_FLAGS = {
    "cls": "pooling_mode_cls_token",
    "max": "pooling_mode_max_tokens",
    "mean": "pooling_mode_mean_tokens",
    "mean_sqrt_len_tokens": "pooling_mode_mean_sqrt_len_tokens",
    "weightedmean": "pooling_mode_weightedmean_tokens",
    "lasttoken": "pooling_mode_lasttoken",
}
_FAMILIES = ("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")
_ACTIVATIONS = ("Identity", "Tanh", "ReLU", "GELU", "Sigmoid")
# Any other setting of a module must be unset, or have its value in _USUAL.
_UNDERSTOOD = {
    "Transformer": {"max_seq_length", "do_lower_case", "unpad_inputs"},
    "Pooling": {"pooling_mode", "include_prompt", "embedding_dimension", "word_embedding_dimension"}
    | set(_POOLING_FLAGS.values()),
    "Dense": {"in_features", "out_features", "bias", "activation_function"},
}
_USUAL = {
    "transformer_task": "feature-extraction",
    "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
    "module_input_name": "sentence_embedding",
}


@dataclass(frozen=True, kw_only=True)
class SentenceSettings:
    """The defaults are for a model that has no such files."""

    is_plain: bool = True
    most_tokens: int | None = None  # None leaves it to the tokenizer
    lower_case: bool = False
    prompt: str = ""
    pools_prompt: bool = True
    poolings: Sequence[str] = ("mean",)
    layers: Sequence[Callable[[Tensor], Tensor]] = ()  # after the pooling
    most_features: int | None = None

    @classmethod
    def read(cls, files: EncoderFiles) -> Self:
        modules = files.read_json("modules.json")
        kinds = [_kind(module) for module in modules]
        is_known = kinds[:2] == ["Transformer", "Pooling"] and set(kinds[2:]) <= {"Dense", "Normalize"}
        if not is_known or modules[0]["path"]:
            raise _unsupported(files, f"the modules {', '.join(kinds)}")
        transformer, pooling, *later = (_module_config(files, module) for module in modules)
        poolings = pooling.get("pooling_mode") or [name for name, flag in _POOLING_FLAGS.items() if pooling.get(flag)]
        poolings = [poolings] if isinstance(poolings, str) else poolings or ["mean"]
        if not set(poolings) <= set(_POOLING_FLAGS):
            raise _unsupported(files, f"the pooling {', '.join(poolings)}")
        whole = files.read_json("config_sentence_transformers.json")
        return cls(
            is_plain=False,
            most_tokens=transformer.get("max_seq_length"),
            lower_case=transformer.get("do_lower_case", False),
            prompt=whole["prompts"][name] if (name := whole.get("default_prompt_name")) else "",
            pools_prompt=pooling.get("include_prompt", True),
            poolings=poolings,
            layers=[
                _dense(files, module["path"], config) if _kind(module) == "Dense" else normalize
                for module, config in zip(modules[2:], later, strict=True)
            ],
            most_features=whole.get("truncate_dim"),
        )

    def embed(self, network: Any, tokenizer: Any, texts: list[str], prefix: str | None) -> Tensor:
        """(n, width), of any length. A `prefix` takes the place of the model's own prompt."""
        prompt = self.prompt if prefix is None else prefix
        own = min(tokenizer.model_max_length, _PLAIN_TOKENS if self.is_plain else _NO_LIMIT)
        longest = min(self.most_tokens or own, _most_positions(network))

        def tokenized(texts: list[str]) -> Any:
            texts = [(prompt + text).lower() if self.lower_case else prompt + text for text in texts]
            return tokenizer(texts, padding=True, truncation=True, max_length=longest, return_tensors="pt")

        skipped = 0
        if prompt and not self.pools_prompt:
            alone = tokenized([""])["input_ids"][0].tolist()
            skipped = len(alone) - (alone[-1] in tokenizer.all_special_ids)  # the closing token belongs to the text
        inputs, pooled = tokenized(texts).to(network.device), []
        step = max(1, _TOKENS_AT_ONCE // inputs["input_ids"].shape[1])
        for start in range(0, len(texts), step):
            batch = {name: values[start : start + step] for name, values in inputs.items()}
            tokens = network(**batch).last_hidden_state
            pooled.append(self._pooled(tokens, batch["attention_mask"][..., None], skipped))
        vectors = torch.cat(pooled).cpu()
        for layer in self.layers:
            vectors = layer(vectors)
        return vectors[:, : self.most_features]

    def _pooled(self, tokens: Tensor, mask: Tensor, skipped: int) -> Tensor:
        if self.is_plain:
            return (tokens * mask).sum(dim=1)  # the mean, but for its length
        places = torch.arange(1, mask.shape[1] + 1, device=mask.device)[:, None]
        mask = mask * (places > (mask.sum(dim=1, keepdim=True) - 1).clamp(max=skipped))  # one token always stays
        return torch.cat([_pool(pooling, tokens, mask, places) for pooling in self.poolings], dim=1)


def _pool(pooling: str, tokens: Tensor, mask: Tensor, places: Tensor) -> Tensor:
    """From tokens (n, length, width), a mask (n, length, 1) and places (length, 1) that count from 1."""
    if pooling == "max":
        return tokens.masked_fill(mask == 0, -torch.inf).amax(dim=1)
    if pooling in ("cls", "lasttoken"):
        place = (mask if pooling == "cls" else mask * places).argmax(dim=1, keepdim=True)
        return tokens.take_along_dim(place, dim=1)[:, 0]
    weights = mask * places if pooling == "weightedmean" else mask
    return (tokens * weights).sum(dim=1) / weights.sum(dim=1) ** (0.5 if pooling == "mean_sqrt_len_tokens" else 1)


def _most_positions(network: Any) -> int:
    positions = getattr(network.config, "max_position_embeddings", -1)
    if positions < 0:
        return _NO_LIMIT
    table = getattr(getattr(network, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)  # RoBERTa and its kin count from after it
    return positions if padding is None else positions - padding - 1


def _kind(module: dict[str, Any]) -> str:
    """The library has moved its classes between versions, so only their names count."""
    return module["type"].rpartition(".")[2] if module["type"].startswith("sentence_transformers.") else module["type"]


def _module_config(files: EncoderFiles, module: dict[str, Any]) -> dict[str, Any]:
    kind = _kind(module)
    if kind == "Normalize":
        return {}
    if kind == "Transformer":
        found = (files.read_json(f"sentence_{family}_config.json") for family in _FAMILIES)
        config: dict[str, Any] = next(filter(None, found), {})
    elif not (config := files.read_json(f"{module['path']}/config.json")):
        raise FileNotFoundError(f"{module['path']}/config.json is missing")
    usual = _USUAL | {"module_output_name": "token_embeddings" if kind == "Transformer" else "sentence_embedding"}
    for key, value in config.items():
        if value and key not in _UNDERSTOOD[kind] and value != usual.get(key):
            raise _unsupported(files, f"the setting {key} in its module {kind}")
    return config


def _dense(files: EncoderFiles, folder: str, config: dict[str, Any]) -> Callable[[Tensor], Tensor]:
    from safetensors.torch import load_file

    named = config.get("activation_function", "torch.nn.Tanh")
    if not named.startswith("torch.nn.") or (activation := named.rpartition(".")[2]) not in _ACTIVATIONS:
        raise _unsupported(files, f"the activation {named}")
    if path := files.find(f"{folder}/model.safetensors"):
        stored = load_file(path)
    elif path := files.find(f"{folder}/pytorch_model.bin"):
        stored = torch.load(path, map_location="cpu", weights_only=True)
    else:
        raise FileNotFoundError(f"{folder} has no weights")
    bias = stored["linear.bias"].float() if config.get("bias", True) else None
    weight, activate = stored["linear.weight"].float(), getattr(torch.nn, activation)()
    return lambda vectors: activate(linear(vectors, weight, bias))


def _unsupported(files: EncoderFiles, what: str) -> CandorError:
    template = "{problem} Or encode the texts with sentence-transformers, and give the vectors as columns."
    return refusal(template, problem=unsuitable(files.name, f"has {what}, which Candor cannot apply"))
