"""The command that writes the skin."""

from pathlib import Path

import click

from karada_skins import BUILT_IN

from .files import clip_files, skin_files
from .gestures import giggle


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), required=False)
@click.option("--giggle", "only_giggle", is_flag=True, help="Write only karada-touch's clip.")
def main(folder: Path | None, only_giggle: bool) -> None:
    """Write Kara's model, persona and clips into FOLDER: by default, the built-in skin's own."""
    if only_giggle and not folder:
        raise click.UsageError("--giggle needs a FOLDER to write the clip into")
    folder = folder or BUILT_IN
    files = clip_files("giggle", giggle()) if only_giggle else skin_files()
    try:
        for name, content in files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise click.ClickException(f"cannot write {error.filename}: {error.strerror}") from error
    click.echo(f"Wrote {len(files)} files to {folder}")


if __name__ == "__main__":
    main()
