"""Following a text answer's cursor."""

import re

_MORE = re.compile(r'\n\[more: repeat the call with cursor "([^"]+)"]$')


async def all_text(inline, tool, /, **arguments):
    """Every page of the text form, each without its cursor."""
    pages = [await inline.text(tool, **arguments)]
    while more := _MORE.search(pages[-1]):
        pages[-1:] = pages[-1][: more.start()], await inline.text(tool, cursor=more[1], **arguments)
    return pages
