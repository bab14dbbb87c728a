"""`karada download-voice`."""

import json
import os
import re
import secrets
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

import click

from karada_host import KaradaError

SUGGESTED = "en_US-ljspeech-medium"
HUB = "https://huggingface.co"
CATALOGUE = "https://rhasspy.github.io/piper-samples/"
TIMEOUT_S = 60

Progress = Callable[[int, int], None]

_NAME = re.compile(r"([a-z]{2,3})_([a-z]{2})-(\w+)-(x_low|low|medium|high)", re.IGNORECASE)


@click.command("download-voice")
@click.argument("name", default=SUGGESTED)
@click.option("--config", type=Path, metavar="FILE", help="Instead of ./karada.toml.")
@click.option("--dir", "folder", type=Path, metavar="DIR", help="Instead of the data folder.")
def command(name: str, config: Path | None, folder: Path | None) -> None:
    """Download a Piper voice, by default en_US-ljspeech-medium."""
    from karada_host import load_config

    model = download(name, folder or load_config(config).server.data_dir / "plugins" / "piper")
    click.echo(f"{model.stem} is in {model.parent}")
    if find_spec("piper") is None:
        click.echo('Piper itself is missing: install Karada with its extra, as ".[piper]".')
    needed = {"dir": str(folder.resolve())} if folder else {}
    if len(list(model.parent.glob("*.onnx"))) > 1:
        needed["voice"] = model.stem
    if needed:
        click.echo("Put this in karada.toml:\n\n[plugins.piper]")
        for key, value in needed.items():
            click.echo(f"{key} = {json.dumps(value, ensure_ascii=False)}")
        click.echo()
    click.echo("Speak with it: karada serve --enable piper")


def download(name: str, folder: Path, progress: Progress | None = None) -> Path:
    """The model's path. It appears only once it is whole, and after its config.

    `progress` is told the model's bytes so far and in all, in place of a bar in the terminal.
    """
    if not (parts := _NAME.fullmatch(name.strip())):
        raise KaradaError(f"a voice has a name like {SUGGESTED}: see {CATALOGUE}")
    language, speaker, quality = parts[1].lower(), parts[3], parts[4].lower()
    locale = f"{language}_{parts[2].upper()}"
    model = folder / f"{locale}-{speaker}-{quality}.onnx"
    hub = (os.environ.get("HF_ENDPOINT") or HUB).rstrip("/")
    place = quote(f"rhasspy/piper-voices/resolve/main/{language}/{locale}/{speaker}/{quality}")
    for file in (Path(f"{model}.json"), model):
        if not file.exists():
            _fetch(f"{hub}/{place}/{quote(file.name)}", file, progress)
    return model


def _timeout_s() -> float:
    """Hugging Face's own variable, which those behind a slow mirror have already raised."""
    asked = os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT", "")
    return max(TIMEOUT_S, int(asked)) if asked.isdecimal() else TIMEOUT_S


def _fetch(url: str, file: Path, progress: Progress | None) -> None:
    import httpx

    partial = file.with_name(f".{file.name}.{secrets.token_hex(4)}")
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=_timeout_s()) as response:
            if response.status_code == 404:
                raise KaradaError(f"there is no voice {file.name.split('.')[0]}: see {CATALOGUE}")
            if not response.is_success or "html" in response.headers.get("content-type", ""):
                raise KaradaError(f"{url} answered {response.status_code}, but with no voice")
            size = int(response.headers.get("content-length", 0))
            file.parent.mkdir(parents=True, exist_ok=True)
            bar = click.progressbar(length=size or 1, label=file.name, hidden=bool(progress))
            with partial.open("wb") as sink, bar:
                for chunk in response.iter_bytes():
                    bar.update(sink.write(chunk))
                    if progress and file.suffix == ".onnx":
                        progress(sink.tell(), size)
        partial.replace(file)
    except httpx.HTTPError as error:
        raise KaradaError(f"{url} could not be downloaded: {error}") from None
    except OSError as error:
        raise KaradaError(f"{file} could not be written: {error.strerror}") from None
    finally:
        if partial.exists():
            partial.unlink()
