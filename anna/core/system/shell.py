"""Writing a command for the user to paste into their shell."""

import re
import shlex
import sys
from collections.abc import Mapping, Sequence

# PowerShell splits a word such as -a.zip at its dot.
_PLAIN = re.compile(r"(?!-(?!-).*[.:])[\w+=:./\\-]+")
_QUOTE_OR_END = re.compile(r'(\\*)("|\Z)')
_SPECIAL_IN_CMD = re.compile(r'[\^"%&|<>()]')
_SPECIAL_IN_POWERSHELL = re.compile('[`$"\u201c-\u201e]')  # it takes typographic quotes for quotes


def shell_line(command: Sequence[str], env: Mapping[str, str] | None = None) -> str:
    """Return a line that runs `command` with the variables `env`.

    On Windows it suits both cmd.exe and PowerShell. Where no line can, there is a labelled one for each.
    """
    variables = (env or {}).items()
    if sys.platform != "win32":
        return "".join(f"{name}={shlex.quote(value)} " for name, value in variables) + shlex.join(command)
    program, *arguments = command
    is_plain = _PLAIN.fullmatch(program)
    cmd = "".join(f'set "{name}={value}" && ' for name, value in variables)
    cmd += " ".join([program if is_plain else f'"{program}"', *map(_cmd_word, arguments)])
    powershell = "".join(f"$env:{name} = {_powershell_string(value)}; " for name, value in variables)
    powershell += ("" if is_plain else "& ") + " ".join(map(_powershell_word, command))
    return cmd if cmd == powershell else f"In cmd.exe:    {cmd}\nIn PowerShell: {powershell}"


def _cmd_word(word: str) -> str:
    if _PLAIN.fullmatch(word):
        return word
    # The program splits its own command line, and reads backslashes before a quote as escapes.
    quoted = '"' + _QUOTE_OR_END.sub(lambda found: 2 * found[1] + (found[2] and '\\"'), word) + '"'
    # Quotes do not keep cmd.exe from expanding %NAME%, and it knows no escaped quote.
    return _SPECIAL_IN_CMD.sub(r"^\g<0>", quoted) if "%" in word or '"' in word else quoted


def _powershell_word(word: str) -> str:
    return word if _PLAIN.fullmatch(word) else _powershell_string(word)


def _powershell_string(text: str) -> str:
    return '"' + _SPECIAL_IN_POWERSHELL.sub(r"`\g<0>", text) + '"'
