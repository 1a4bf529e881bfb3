"""Which measure should a study use? Differences, decline and endpoints. See docs/endpoints.md."""

from speechmart.endpoints.table import analyse

__all__ = ["analyse"]
