"""[endpoints]: what to compare, what to adjust for, and the trial to plan."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, field_validator

from speechmart.settings.base import Section


def _any_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _two_times(months: list[float]) -> list[float]:
    if len(set(months)) < 2:
        raise ValueError("a trial needs visits at two different times or more")
    return sorted(months)


VisitMonths = Annotated[list[FiniteFloat], AfterValidator(_two_times)]


class Term(Section):
    """One feature of a composite, which adds weight × (value - centre) to it."""

    feature: str = Field(min_length=1)  # `set.feature`, or the feature's name alone
    weight: FiniteFloat
    centre: FiniteFloat = 0
    scale: Literal["raw", "log"] = "raw"


class Composite(Section):
    """A weighted sum of features that was fixed beforehand."""

    name: str = Field(min_length=1)
    task: str | None = None  # None: every task that has the features
    terms: list[Term] = Field(min_length=1)


class EndpointSettings(Section):
    compare: dict[str, str] | None = None  # a participant column and its reference; None: cohort
    adjust: list[str] | None = None  # None: age and sex, where they are known
    scale: Annotated[Literal["auto", "raw", "log"], BeforeValidator(_any_case)] = "auto"
    scores: list[str] | None = None  # None: every numeric assessment
    anchors: dict[str, FiniteFloat] = Field(default_factory=dict)
    slowing: float = Field(0.5, gt=0, le=1)
    visit_months: VisitMonths | None = None  # None: like the study's own follow-up
    alpha: float = Field(0.05, gt=0, lt=0.5)
    power: float = Field(0.8, ge=0.5, lt=1)
    dropout: float = Field(0, ge=0, lt=1)
    composites: list[Composite] = Field(default_factory=list)

    @field_validator("adjust", "scores", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("anchors")
    @classmethod
    def _real_changes(cls, anchors: dict[str, float]) -> dict[str, float]:
        if 0 in anchors.values():
            raise ValueError("give the change in the score that matters, which cannot be 0")
        return anchors

    @field_validator("composites")
    @classmethod
    def _own_names(cls, composites: list[Composite]) -> list[Composite]:
        if len({composite.name for composite in composites}) < len(composites):
            raise ValueError("each composite needs a name of its own")
        return composites
