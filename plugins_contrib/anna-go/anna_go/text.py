"""Escapes a player's text, so that it is safe to show in a terminal or in Markdown."""

import re

MAX_KEPT_CHARACTERS = 300


def one_line(text: str) -> str:
    """Shorten text to a line, with line breaks and control characters written as escapes."""
    shown = "".join(
        each if each.isprintable() else each.encode("unicode_escape").decode()
        for each in text[: MAX_KEPT_CHARACTERS + 1]
    )
    return shown if len(shown) <= MAX_KEPT_CHARACTERS else shown[: MAX_KEPT_CHARACTERS - 1] + "…"


def code_span(text: str) -> str:
    """Wrap text in a Markdown code span, so that none of it is read as a link, a tag or a heading."""
    text = one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
