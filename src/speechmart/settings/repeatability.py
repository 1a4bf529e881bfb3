"""[repeatability]: which sessions count as retests, and what to work out from them."""

from typing import Literal, Self

from pydantic import Field, model_validator

from speechmart.settings.base import Section
from speechmart.settings.endpoints import VisitMonths


class RetestDesign(Section):
    """The keys that [repeatability.cohorts.NAME] can override."""

    window_days: float | None = Field(None, gt=0)  # None: 14 if sessions are dated; inf: no limit
    min_sessions: int = Field(1, ge=1)
    max_sessions: int | None = Field(None, ge=2)  # None: 7 where there is no window, else all
    occasion: Literal["visit", "date", "label"] = "visit"
    trust_retests: bool = False  # use a within-day or undated error for change flags and trials
    within: str | None = None  # a participant column
    target_icc: float = Field(0.75, gt=0, lt=1)


class Trial(Section):
    """A two-arm comparison of change from baseline or, with `visit_months`, of slopes."""

    name: str
    cohort: str | None = None
    task: str | None = None
    feature: str | None = None
    alpha: float = Field(0.05, gt=0, lt=0.5)
    power: float = Field(0.8, ge=0.5, lt=1)
    dropout: float = Field(0, ge=0, lt=1)
    sessions: int = Field(1, ge=1)  # averaged at each end
    duration_days: float | None = Field(None, gt=0)
    visit_months: VisitMonths | None = None
    difference: float | None = Field(None, allow_inf_nan=False)
    slowing: float = Field(0.5, gt=0, allow_inf_nan=False)  # of the mean change seen
    sd_change: float | None = Field(None, gt=0, allow_inf_nan=False)
    scale: Literal["raw", "log"] | None = None

    @model_validator(mode="after")
    def _one_effect(self) -> Self:
        if self.difference == 0:
            raise ValueError("no trial can detect a difference of 0")
        if self.difference is not None and "slowing" in self.model_fields_set:
            raise ValueError("give difference or slowing, not both")
        if self.visit_months and self.duration_days:
            raise ValueError("give visit_months or duration_days, not both")
        return self


class RepeatabilitySettings(RetestDesign):
    cohorts: dict[str, RetestDesign] = Field(default_factory=dict)
    task_groups: dict[str, list[str]] = Field(default_factory=dict)
    trials: list[Trial] = Field(default_factory=list)

    def for_cohort(self, cohort: str) -> RetestDesign:
        keys = {key: getattr(self, key) for key in RetestDesign.model_fields}
        for name, own in self.cohorts.items():
            if name.casefold() == cohort.casefold():
                keys |= own.model_dump(exclude_unset=True)
        return RetestDesign(**keys)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for design in map(self.for_cohort, ["", *self.cohorts]):
            if design.max_sessions and design.min_sessions > design.max_sessions:
                raise ValueError("min_sessions must not be above max_sessions")
        for name, tasks in self.task_groups.items():
            if len(set(tasks)) < 2:
                raise ValueError(f"the task group {name!r} needs two tasks or more")
        if len({trial.name for trial in self.trials}) < len(self.trials):
            raise ValueError("each trial needs a name of its own")
        return self
