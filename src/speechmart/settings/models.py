"""[[models]]: what to predict, and from what."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from speechmart.settings.base import Section

Protocol = Literal["speaker", "paper"]
Candidate = Literal["linear", "paper", "weighted"]

OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Names = Annotated[list[str], Field(min_length=1), OneOrMany]


class ModelSettings(Section):
    name: str = Field(min_length=1)
    target: str = Field(min_length=1)  # an assessment, or a column of `participants`
    kind: Literal["regression", "classification"] | None = None  # None: text classifies
    positive: str | None = None  # of two classes, the one whose probability is given
    tasks: Names | None = None
    feature_sets: Names | None = None
    covariates: Annotated[list[str], OneOrMany] = Field([])  # does the voice add to these?
    join_tasks: bool | None = None  # one row a session, or a recording; None: a model of each
    min_icc: float | None = Field(None, ge=0, lt=1)
    protocols: Annotated[list[Protocol], OneOrMany] = Field(["speaker"])
    folds: int = Field(10, ge=2, le=100)
    seed: int = Field(0, ge=0, lt=2**31)
    candidate: Literal["auto", "blend"] | Candidate = "auto"
    trees: int = Field(100, ge=1, le=10_000)
    depth: int = Field(3, ge=1, le=10)
    second_pass: bool | None = None  # None: only where groups of inputs are combined
    interval_pct: float = Field(90, ge=50, lt=100)

    @field_validator("protocols")
    @classmethod
    def _always_by_speaker(cls, protocols: list[Protocol]) -> list[Protocol]:
        """The paper's scores never stand alone."""
        return ["speaker", "paper"] if "paper" in protocols else ["speaker"]

    @model_validator(mode="after")
    def _target_is_no_covariate(self) -> Self:
        if self.target.strip().casefold() in (name.strip().casefold() for name in self.covariates):
            raise ValueError(f"`{self.target}` is the target, so it cannot be a covariate too")
        return self
