"""The version of the reader, which is all the code that turns a response into a stored page."""

from collections import Counter
from dataclasses import dataclass, field

from thresher.models.outcomes import Outcome
from thresher.models.text.counting import counted

# Raise this when stored pages would gain from being read again. Those of release 0.1.0 have 0.
READER = 2
_CAUSES_SHOWN = 5


@dataclass(slots=True, kw_only=True)
class RereadSummary:
    """What came of reading stored pages again. Each was read, rejected or kept."""

    read: int = 0
    rejected: Counter[Outcome] = field(default_factory=Counter)  # They are no pages, and have left the export.
    kept: Counter[str] = field(default_factory=Counter)  # They keep their earlier text, for these causes.

    @property
    def total(self) -> int:
        """How many pages were tried."""
        return self.read + self.rejected.total() + self.kept.total()

    def __str__(self) -> str:
        if not self.total:
            return "No page awaits a new reading."
        lines = [f"Read {counted(self.read, 'page')} again."]
        if self.rejected:
            outcomes = ", ".join(f"{outcome} {count:,}" for outcome, count in self.rejected.most_common())
            lines.append(f"Took {counted(self.rejected.total(), 'page')} out of the export ({outcomes}).")
        if self.kept:
            causes = [f"{cause} ({count:,})" for cause, count in self.kept.most_common(_CAUSES_SHOWN)]
            causes += ["and others"] * (len(self.kept) > _CAUSES_SHOWN)
            lines.append(f"Kept the earlier text of {counted(self.kept.total(), 'page')}: {'; '.join(causes)}.")
        return " ".join(lines)
