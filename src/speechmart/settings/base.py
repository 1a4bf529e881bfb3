from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A table of study.toml. Unknown keys are errors."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)
