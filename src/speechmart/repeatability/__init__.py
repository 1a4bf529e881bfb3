"""Test-retest statistics for thousands of features at once. See docs/repeatability.md."""

from speechmart.repeatability.reml import icc_of, variance_components
from speechmart.repeatability.table import analyse, estimate
from speechmart.repeatability.trials import participants_per_arm

__all__ = ["analyse", "estimate", "icc_of", "participants_per_arm", "variance_components"]
