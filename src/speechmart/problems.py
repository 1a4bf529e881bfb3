"""Faults in users' data: those that stop something, and those that are only listed."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

# error: something was left out. warning: it was used, but look. info: nothing to fix.
Severity = Literal["error", "warning", "info"]
WORST_FIRST = "list_position(['error', 'warning', 'info'], severity), code"  # a SQL ordering
# Counts the errors beyond those that left a recording out, so that nothing is counted twice.
OTHER_ERRORS = """
select count(*) from problems
anti join (from recordings where status = 'excluded') using (path)
where severity = 'error'
"""


class Problem(NamedTuple):
    """One row of the `problems` table."""

    severity: Severity
    code: str
    message: str
    path: str | None = None


class InputError(Exception):
    """A fault that the user can fix. The message names the cause and needs no traceback."""

    def __init__(
        self, message: str, code: str = "unreadable", severity: Severity = "error"
    ) -> None:
        super().__init__(message)
        self.code, self.severity = code, severity

    def as_problem(self, path: str | None = None) -> Problem:
        return Problem(self.severity, self.code, str(self), path)


def first_few(names: Sequence[str], count: int = 3) -> str:
    """Names for a message: all of them, or the first few and how many more there are."""
    return ", ".join(names[:count]) + (f" and {len(names) - count:,} more" if names[count:] else "")
