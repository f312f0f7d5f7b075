"""`npu-studio data`: image lists, mean files and frames for a board."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.cli.options import JSON_OPTION, as_json
from engine.cli.results import PreparedData
from engine.cli.terminal import Terminal
from engine.events import counted

if TYPE_CHECKING:
    from engine.pipeline.utilities import Written

_size = click.option("--size", metavar="WxH", help="Resize to this. The default is to keep sizes.")
_resize = click.option(
    "--resize",
    type=click.Choice(["stretch", "shorter_side"]),
    default="stretch",
    show_default=True,
    help="shorter_side keeps the proportions, and crops the centre.",
)


@click.group()
def data() -> None:
    """Make an image list, a mean file, or frames for a board."""


@data.command("list")
@click.argument("folder", type=Path)
@click.option("--out", type=Path, required=True, metavar="FILE", help="The list to write.")
@click.option("--count", type=click.IntRange(1), metavar="N", help="Take this many, spread evenly.")
@click.option("--absolute", is_flag=True, help="Write whole paths, not ones from the list.")
@JSON_OPTION
def list_(json_: bool, **settings: Any) -> None:
    """List the pictures in FOLDER, or else those in its subfolders."""
    from engine.pipeline.utilities import make_list

    _run(make_list, settings, json_)


@data.command()
@click.argument("source", type=Path)
@click.option(
    "--out",
    type=Path,
    required=True,
    metavar="FILE",
    help="A .txt for channel means, or a .binaryproto for a mean image.",
)
@_size
@_resize
@click.option(
    "--color",
    type=click.Choice(["BGR", "RGB", "grey"], case_sensitive=False),
    default="BGR",
    show_default=True,
    help="The order in which the network takes the channels.",
)
@JSON_OPTION
def mean(json_: bool, **settings: Any) -> None:
    """Average the pictures of SOURCE, a folder or an image list."""
    from engine.pipeline.utilities import compute_mean

    _run(compute_mean, settings, json_)


@data.command()
@click.argument("source", type=Path)
@click.option("--out", type=Path, required=True, metavar="DIR", help="The folder to write into.")
@click.option(
    "--format",
    type=click.Choice(["bgr", "rgb", "grey", "yuv420sp", "yuv422sp"], case_sensitive=False),
    default="bgr",
    show_default=True,
    help="Planar, or semi-planar YUV with V before U.",
)
@_size
@_resize
@click.option("--stride", type=click.IntRange(1), metavar="BYTES", help="Pad each row to this.")
@JSON_OPTION
def convert(json_: bool, **settings: Any) -> None:
    """Write each picture of SOURCE as a raw frame. SOURCE is a folder, a list or one picture."""
    from engine.pipeline.utilities import convert_pictures

    _run(convert_pictures, settings, json_)


def _run(utility: Callable[..., "Written"], settings: dict[str, Any], json_: bool) -> None:
    with Terminal(0) as terminal:
        path, pictures, means = utility(**settings)
        terminal.end_progress()
        if json_:
            click.echo(as_json(PreparedData(str(path), pictures, means)))
            return
        terminal.print(f"Wrote {path} from {counted(pictures, 'picture')}.")
        if means:
            terminal.print("Channel means: " + ", ".join(f"{value:.2f}" for value in means))
