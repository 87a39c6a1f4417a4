"""The report as HTML, with its pictures inside. It has no script, and loads nothing."""

import base64
from collections.abc import Callable, Iterator, Mapping, Sequence
from html import escape

from .. import __version__
from .content import Item, Listing, Picture

DOCTYPE = "<!DOCTYPE html>"
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { margin: 0; font: 15px/1.5 system-ui, sans-serif; color: #1d2129; background: #fff; }
nav { position: sticky; top: 0; padding: .5em 1.2em; background: #1d2b45; }
nav a { margin-right: 1.4em; color: #fff; text-decoration: none; white-space: nowrap; }
nav a:hover { text-decoration: underline; }
main { max-width: 1200px; margin: auto; padding: 0 1.2em 3em; }
h1 { font-size: 1.6em; overflow-wrap: anywhere; }
h2 { margin-top: 1.6em; border-bottom: 1px solid #d5d9e0; }
h2, figure { scroll-margin-top: 3em; }
ul { padding: 0; } li { display: inline-block; margin-right: 1.2em; } a { color: #245bb0; }
figure { margin: 1.6em 0; }
img { width: 100%; }
figcaption, footer { color: #565d6b; font-size: .92em; }
.scroll { overflow-x: auto; margin: 1em 0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .2em 1.6em .2em 0; text-align: left; vertical-align: top; }
th { border-bottom: 1px solid #8a8f99; } td { border-bottom: 1px solid #eceef2; }
.number { text-align: right; white-space: nowrap; }
pre { margin: .3em 0; font-size: .85em; white-space: pre-wrap; overflow-wrap: anywhere; }
"""
_PICTURES_WITHOUT_INDEX = 4


def page(
    title: str, sections: Mapping[str, Sequence[Item]], render: Callable[[Picture], bytes]
) -> Iterator[str]:
    """Line by line, so that one picture is in memory at a time."""
    yield f'{DOCTYPE}\n<html lang="en">\n<head>\n<meta charset="utf-8">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    yield f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n</head>\n<body>"
    yield "<nav>" + " ".join(_link(name.lower(), name) for name in sections) + "</nav>"
    yield f"<main>\n<h1>{escape(title)}</h1>"
    for name, items in sections.items():
        yield f'<h2 id="{name.lower()}">{name}</h2>'
        pictures = [item for item in items if isinstance(item, Picture)]
        if len(pictures) > _PICTURES_WITHOUT_INDEX:
            links = (_link(f"picture-{each.name}", each.title) for each in pictures)
            yield "<ul>" + "".join(f"<li>{link}</li>" for link in links) + "</ul>"
        for item in items:
            if isinstance(item, Picture):
                yield _figure(item, render(item))
            else:
                yield _table(item) if isinstance(item, Listing) else f"<p>{escape(item)}</p>"
    yield f"<footer><p>Drawn by hetreco {__version__}.</p></footer>\n</main>\n</body>\n</html>"


def _link(target: str, text: str) -> str:
    return f'<a href="#{escape(target)}">{escape(text)}</a>'


def _figure(picture: Picture, png: bytes) -> str:
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return (
        f'<figure id="picture-{escape(picture.name)}">\n'
        f'<img alt="{escape(picture.title)}" src="{source}">\n'
        f"<figcaption>{escape(picture.caption)}</figcaption>\n</figure>"
    )


def _table(listing: Listing) -> str:
    def cell(tag: str, column: int, text: str) -> str:
        kind = ' class="number"' if column >= listing.text_columns else ""
        content = escape(text)
        if "\n" in text:
            lines = len(text.splitlines())
            content = f"<details><summary>{lines} lines</summary><pre>{content}</pre></details>"
        return f"<{tag}{kind}>{content}</{tag}>"

    def row(tag: str, texts: Sequence[str]) -> str:
        return "<tr>" + "".join(cell(tag, *each) for each in enumerate(texts)) + "</tr>"

    rows = [row("th", listing.heading), *(row("td", each) for each in listing.rows)]
    return '<div class="scroll"><table>\n' + "\n".join(rows) + "\n</table></div>"
