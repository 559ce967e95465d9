"""Sites, which are numbered lines of users' code, and errors that point at them."""

import linecache

from graphcore.errors import ProgramError

RETURNED_A_VALUE = "what a vertex program returns is not used; set v.state instead"


_numbers: dict[tuple[str, int], int] = {}
_sites: list[tuple[str, int]] = []


def site_number(file: str, line: int) -> int:
    """Give a line a number, by which compiled code can name it."""
    site = file, line
    if site not in _numbers:
        _sites.append(site)
        # Another thread may have appended since, so this need not be the last.
        _numbers[site] = _sites.index(site)
    return _numbers[site]


def error_at(number: int, message: str) -> ProgramError:
    """Make an error that shows a line, as a traceback would."""
    file, line = _sites[number]
    source = linecache.getline(file, line).strip()
    return ProgramError(
        f'{message}\n  File "{file}", line {line}' + (f"\n    {source}" if source else "")
    )
