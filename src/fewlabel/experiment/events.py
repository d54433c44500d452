"""How a sweep tells its caller what happens. Nothing below the command line prints."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from fewlabel.experiment.run_config import RunConfig

if TYPE_CHECKING:
    from fewlabel.tracking.runs import Run

type Advance = Callable[[float], None]  # hears of each part of a run that ends


class Failure(NamedTuple):
    name: str
    cause: str


@dataclass
class Outcome:
    runs: list[tuple[RunConfig, Run]] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    verdicts: list[str] = field(default_factory=list)  # of a search

    def problem(self) -> str | None:
        """What to tell the user, if any run failed."""
        if not self.failures:
            return None
        if len(self.failures) == 1 and not self.runs:
            return self.failures[0].cause
        lines = "".join(f"\n  {failure.name}: {failure.cause}" for failure in self.failures)
        return f"{len(self.failures)} of {len(self.failures) + len(self.runs)} runs failed:{lines}"


class Listener:
    """It keeps the notes and ignores the rest. The command line's listener shows them all."""

    def __init__(self, command: str = "") -> None:
        self.command = command  # what the user typed or called, which each run stores
        self.notes: list[str] = []

    def note(self, text: str) -> None:
        self.notes.append(text)

    def note_once(self, *lines: str) -> None:
        text = "\n".join(line for line in lines if line)
        if text and text not in self.notes:
            self.note(text)

    def progress(self, n_runs: int) -> AbstractContextManager[Advance]:
        return nullcontext(lambda part: None)

    def finished(self, outcome: Outcome) -> None:
        """A grid or a search has ended."""
