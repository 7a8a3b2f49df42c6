"""A document as one self-contained page."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from robustness.render.formats.document import Block, Document


def to_html(document: Document, svgs: Mapping[str, bytes]) -> str:
    """`svgs` holds each figure's picture, by name."""
    images = {name: base64.b64encode(svg).decode() for name, svg in svgs.items()}
    return _template("page.html").render(document=document, images=images)


def to_fragment(blocks: Sequence[Block]) -> str:
    """Without a page or styles round them, as a notebook wants it."""
    macros: Any = _template("page.html").make_module({"document": Document("", [])})
    # Or Jupyter would set a class such as "$10-$20" as a formula.
    return f"<div class='tex2jax_ignore mathjax_ignore'>{macros.show(blocks, 4)}</div>"


def _template(name: str) -> Template:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.loader = PackageLoader("robustness.render.formats")
    environment.filters["kind"] = lambda block: type(block).__name__
    return environment.get_template(name)
