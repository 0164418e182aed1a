"""French typography: the spaces at which a line must not break."""

from __future__ import annotations

import re

_CODE_OR_SPACE = re.compile(
    r"""
    (?P<kept>
        (?P<ticks>`+) .+? (?P=ticks)            # code, inline or fenced
      | \$\$ .+? \$\$ | \$ [^$\n]+ \$           # maths
    )
    | [ ] (?= [:;?!%\xbb] (?![\w=\[-]) )        # but not in != or in a table's :---
    | (?<=\xab) [ ]                             # \xab and \xbb are the guillemets
    | (?<=\d) [ ] (?= \d{3}\b )                 # thousands
    """,
    re.VERBOSE | re.DOTALL,
)


def french_spacing(text: str) -> str:
    """Markdown or plain text with non-breaking spaces in its prose. No space is added."""
    return _CODE_OR_SPACE.sub(lambda found: found["kept"] or "\N{NO-BREAK SPACE}", text)
