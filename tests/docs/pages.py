"""The manual's pages, and the pieces of them that tests check."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Block:
    language: str  # empty where the block is only indented
    text: str
    lead: str  # the paragraph before it

    def commands(self):
        """Each line's words, if it is a block for the shell."""
        lines = self.text.replace("\\\n", " ").splitlines() if self.language in ("", "sh") else []
        programs = re.compile(r"(npu-studio|cd|python3?|pytest) ")
        return [shlex.split(line, comments=True) for line in lines if programs.match(line)]


class Page:
    def __init__(self, path):
        self.path = path
        self.name = path.relative_to(ROOT).as_posix()
        self.blocks, self.links, self.anchors, self.spans = [], [], set(), []
        tokens, lead = MarkdownIt().enable("table").parse(path.read_text("utf-8")), ""
        for before, token in zip([None, *tokens], tokens, strict=False):
            if token.type in ("fence", "code_block"):
                self.blocks.append(Block(token.info, token.content, lead))
                lead = ""
            elif token.type == "inline":
                lead = token.content
                self._read_inline(token, is_heading=before.type == "heading_open")

    def _read_inline(self, token, is_heading):
        if is_heading:
            self.anchors.add(re.sub(r"[^\w\- ]", "", token.content.lower()).replace(" ", "-"))
        for child in token.children:
            if link := child.attrs.get("href") or child.attrs.get("src"):
                self.links.append(link)
            elif child.type == "code_inline":
                self.spans.append(child.content)

    def __repr__(self):
        return self.name


MANUAL = [Page(path) for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))]
EXAMPLES = [Page(path) for path in sorted(ROOT.glob("projects_examples/*/README.md"))]
