"""Converting a Whisper model from Transformers' format to CTranslate2's, without PyTorch."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from karada_host import KaradaError

WEIGHTS = "model.safetensors"
TIMESTAMP_STEP_S = 0.02


def convert(source: Path, target: Path) -> None:
    """Write the model to `target`, as 8-bit numbers. Its `model.bin` appears last."""
    from safetensors import SafetensorError

    target.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".convert-", dir=target) as name:
            _write(source, draft := Path(name))
            for file in sorted(draft.iterdir(), key=lambda file: file.name == "model.bin"):
                file.replace(target / file.name)
    except OSError as error:
        cause = f"{Path(error.filename or '').name}: {error.strerror}"
        raise KaradaError(f"the Whisper model could not be converted: {cause}") from None
    except (KeyError, TypeError, ValueError, SafetensorError) as error:
        cause = f"plugins.whisper.model is not a Whisper model, or is damaged ({error!r})"
        raise KaradaError(cause) from None


def _write(source: Path, target: Path) -> None:
    from ctranslate2 import specs
    from safetensors import numpy as tensor_files

    config, generation, tokenizer = (
        json.loads((source / f"{name}.json").read_bytes())
        for name in ("config", "generation_config", "tokenizer")
    )
    sizes = ("encoder_layers", "encoder_attention_heads", "decoder_layers")
    spec = specs.WhisperSpec(*(config[size] for size in sizes), config["decoder_attention_heads"])
    _Weights(tensor_files.load_file(source / WEIGHTS)).fill(spec)
    spec.register_vocabulary(_vocabulary(tokenizer, config["vocab_size"]))
    spec.config.suppress_ids = generation.get("suppress_tokens", [])
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens", [])
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    features = {"feature_size": config["num_mel_bins"]}
    (target / "preprocessor_config.json").write_text(json.dumps(features), "utf-8")


def _vocabulary(tokenizer: dict[str, Any], size: int) -> list[str]:
    """Older tokenizers leave out the timestamps, which come last."""
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    ids |= {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    timestamps = (f"<|{step * TIMESTAMP_STEP_S:.2f}|>" for step in range(size - len(ids)))
    return [*sorted(ids, key=ids.__getitem__), *timestamps]


class _Weights:
    """Copies each of Transformers' arrays to its place in a CTranslate2 specification."""

    def __init__(self, arrays: dict[str, Any]) -> None:
        self._arrays = {name.removeprefix("model."): array for name, array in arrays.items()}

    def fill(self, spec: Any) -> None:
        self._linear(spec.encoder.conv1, "encoder.conv1")
        self._linear(spec.encoder.conv2, "encoder.conv2")
        embeddings = self._arrays["decoder.embed_tokens.weight"]
        spec.decoder.embeddings.weight = spec.decoder.projection.weight = embeddings
        for name in ("encoder", "decoder"):
            stack = getattr(spec, name)
            stack.position_encodings.encodings = self._arrays[f"{name}.embed_positions.weight"]
            self._norm(stack.layer_norm, f"{name}.layer_norm")
            for number, layer in enumerate(stack.layer):
                self._layer(layer, f"{name}.layers.{number}")

    def _layer(self, layer: Any, name: str) -> None:
        self._attention(layer.self_attention, f"{name}.self_attn", "q k v", "out")
        if name.startswith("decoder"):
            self._attention(layer.attention, f"{name}.encoder_attn", "q", "k v", "out")
        self._linear(layer.ffn.linear_0, f"{name}.fc1")
        self._linear(layer.ffn.linear_1, f"{name}.fc2")
        self._norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")

    def _attention(self, attention: Any, name: str, *groups: str) -> None:
        """Each group names the projections that CTranslate2 joins into one matrix."""
        for linear, group in zip(attention.linear, groups, strict=True):
            self._linear(linear, *(f"{name}.{part}_proj" for part in group.split()))
        self._norm(attention.layer_norm, f"{name}_layer_norm")

    def _linear(self, linear: Any, *names: str) -> None:
        weights = {name: self._arrays[f"{name}.weight"] for name in names}
        biases = [  # the keys' projection has none
            self._arrays.get(f"{name}.bias", np.zeros(len(weight), weight.dtype))
            for name, weight in weights.items()
        ]
        linear.weight, linear.bias = np.concatenate(list(weights.values())), np.concatenate(biases)

    def _norm(self, norm: Any, name: str) -> None:
        norm.gamma, norm.beta = self._arrays[f"{name}.weight"], self._arrays[f"{name}.bias"]
