"""Whether a pause ends the turn, which the smart-turn model tells from the speaker's tone."""

import asyncio
import re
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from karada_host import KaradaError
from karada_plugins.kit.hub import download
from karada_plugins.listen.sound import RATE, Samples

DEFAULT_MODEL = "pipecat-ai/smart-turn-v3/smart-turn-v3.2-cpu.onnx"
WINDOW = 8 * RATE
FINISHED = 0.5

_ON_HUB = re.compile(r"(\w[\w.-]*/\w[\w.-]*)/((?:\w[\w.-]*/)*\w[\w.-]*\.onnx)", re.ASCII)


class TurnEndModel:
    """Its calls block."""

    def __init__(self, file: Path) -> None:
        import onnxruntime
        from faster_whisper import feature_extractor

        options = onnxruntime.SessionOptions()
        options.inter_op_num_threads = options.intra_op_num_threads = 1
        self._features = feature_extractor.FeatureExtractor(chunk_length=WINDOW // RATE)
        try:
            self._session = onnxruntime.InferenceSession(
                file.read_bytes(), options, ["CPUExecutionProvider"]
            )
            self.chance_finished(np.zeros(RATE, np.float32))
        except Exception:  # ONNX Runtime's errors have no common base
            raise KaradaError(f"{file.name} is not a smart-turn v3 model") from None

    def sounds_finished(self, turn: Samples) -> bool:
        return self.chance_finished(turn) > FINISHED

    def chance_finished(self, turn: Samples) -> float:
        end = turn[-WINDOW:]
        end = np.pad(end, (WINDOW - len(end), 0))
        features = self._features((end - end.mean()) / np.sqrt(end.var() + 1e-7), padding=0)
        return float(self._session.run(None, {"input_features": features[None]})[0].item())


async def load_turn_model(
    model: str, downloads: Path, progress: Callable[[float], None]
) -> TurnEndModel:
    """`model` is a file on this machine, or one on the hub as `owner/repository/file.onnx`."""
    if not (file := await asyncio.to_thread(_on_this_machine, model)):
        if not (on_hub := _ON_HUB.fullmatch(model)):
            raise KaradaError(
                f"plugins.listen.turn_model is not a file that exists, nor like {DEFAULT_MODEL}"
            )
        repository, name = on_hub.groups()
        file = await download(repository, name, downloads / repository.replace("/", "--"), progress)
    return await asyncio.to_thread(TurnEndModel, file)


def _on_this_machine(model: str) -> Path | None:
    file = Path(model).expanduser()
    # The model's makers put it in their own package too, which saves the download.
    if model == DEFAULT_MODEL and (pipecat := find_spec("pipecat")) and pipecat.origin:
        file = Path(pipecat.origin).parent / "audio/turn/smart_turn/data" / file.name
    return file if file.is_file() else None
