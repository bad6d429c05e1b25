"""The limits on time, memory, processes and disk."""

from pydantic import BaseModel, ConfigDict, Field


class Limits(BaseModel):
    """What one notebook may use. A rubric can change each."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    cell_seconds: float = Field(default=30, gt=0)  # Also for each call of a learner's function.
    notebook_seconds: float = Field(default=300, gt=0)
    check_seconds: float = Field(default=150, gt=0)
    memory_mb: int = Field(default=2048, ge=512)
    processes: int = Field(default=256, ge=64)  # Threads count.
    disk_mb: int = Field(default=256, ge=32)
