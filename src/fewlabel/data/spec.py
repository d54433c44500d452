"""A dataset's description: the keys of `conf/dataset/*.yaml`."""

from dataclasses import dataclass, field
from typing import Any

from fewlabel import params
from fewlabel.errors import UserError


@dataclass
class DatasetSpec:
    name: str = "file"
    path: str | None = None
    # Without a path, one of these supplies the rows.
    simulation: str | None = None
    source: dict[str, Any] | None = None
    # Roles of columns.
    target: str | None = None
    positive: str | None = None
    sensitive: Any = None
    protected: str | None = None
    id: str | None = None
    cohort: str | None = None
    drop: Any = None
    late: Any = None
    categorical: Any = None
    views: dict[str, list[str]] | None = None
    sensitive_as_feature: bool = False
    screen: bool = True
    # How cells are read.
    blank_outcome: str | None = None
    pass_mark: float | None = None
    decimal: str | None = None
    missing: Any = None
    flag_missing: bool = False
    prevalence: float | None = None
    max_rows: int | None = None
    # OULAD only.
    module: str | None = None
    presentation: str | None = None
    k: int | None = None
    credit: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        for name in ("sensitive", "drop", "late", "categorical", "missing"):
            value = getattr(self, name)
            listed = [] if value is None else value if isinstance(value, list | tuple) else [value]
            setattr(self, name, tuple(map(str, listed)))
        if self.path is None and not (self.simulation or self.source):
            raise UserError("Name your file with dataset.path=FILE.")
        params.one_of("dataset.decimal", self.decimal, None, "point", "comma")
        params.whole("dataset.max_rows", self.max_rows, 10, optional=True)
        if self.prevalence is not None:
            params.between("dataset.prevalence", self.prevalence, 0.001, 0.999)
        if self.protected is not None and not self.sensitive:
            raise UserError("dataset.protected names a group of dataset.sensitive, which is not set.")

    @property
    def simulated(self) -> bool:
        return self.path is None and self.simulation is not None
