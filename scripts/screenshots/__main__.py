"""Regenerate the pictures in docs/images by driving the real window."""

import argparse
from pathlib import Path

from scripts.screenshots import accuracy, board, editing, graph, overview, performance, tensors
from scripts.screenshots.stage import fresh_window

PAGES = {
    page.__name__.rpartition(".")[2]: page.photograph
    for page in (overview, graph, tensors, accuracy, performance, board, editing)
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m scripts.screenshots", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PAGES, default=list(PAGES))
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[2] / "docs" / "images")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    for name in options.only:
        with fresh_window() as window:
            PAGES[name](window, options.out)


if __name__ == "__main__":
    main()
