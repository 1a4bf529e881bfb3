"""Which measure should a study use? Differences, decline and endpoints. See docs/endpoints.md."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from speechmart.endpoints.table import analyse

__all__ = ["analyse"]


def __getattr__(name: str) -> Any:
    # SciPy and pandas load only when something is computed.
    if name not in __all__:
        raise AttributeError(name)
    from speechmart.endpoints.table import analyse

    return analyse
