"""A document as files in a folder: its page, its Markdown and its figures."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from robustness.render.document import Document
from robustness.render.html import to_html
from robustness.render.markdown import to_markdown
from robustness.render.pictures import draw
from robustness.store.files import write_atomically

FORMAT = 1


def write_pages(document: Document, folder: Path, stem: str) -> list[Path]:
    """Write STEM.html, STEM.md and figures/; remove the figures that STEM no longer has."""
    svgs: dict[str, bytes] = {}
    addresses: dict[str, str] = {}
    pictures: dict[Path, bytes] = {}
    for figure in document.figures:
        base = "figures/" + re.sub(r"[^A-Za-z0-9_-]+", "_", figure.name)[:100]
        while f"{base}.svg".lower() in map(str.lower, addresses.values()):
            base += "_"
        drawn = draw(figure)
        svgs[figure.name], addresses[figure.name] = drawn["svg"], f"{base}.svg"
        pictures |= {folder / f"{base}.{suffix}": content for suffix, content in drawn.items()}
    files = {
        folder / f"{stem}.html": to_html(document, svgs).encode(),
        folder / f"{stem}.md": to_markdown(document, addresses).encode(),
        **pictures,
    }
    _replace_listing(folder / "figures" / f".{stem}.json", [path.name for path in pictures])
    for path, content in files.items():
        write_atomically(path, content)
    return list(files)


def _replace_listing(listing: Path, names: Sequence[str]) -> None:
    """The listing says which figures are ours, so that a user's own files are never removed."""
    try:
        stale = set(json.loads(listing.read_bytes())["figures"]) - set(names)
    except (OSError, ValueError, KeyError, TypeError):
        stale = set()
    for path in list(listing.parent.glob("*")):
        if path.name in stale:
            path.unlink(missing_ok=True)
    if names or listing.exists():
        write_atomically(listing, json.dumps({"format": FORMAT, "figures": names}).encode())
