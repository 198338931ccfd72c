"""What became of each row that was read."""

from collections import Counter
from dataclasses import dataclass, field

PLACES_SHOWN = 3


@dataclass
class Tally:
    kept: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    noted: Counter[str] = field(default_factory=Counter)
    places: dict[str, list[str]] = field(default_factory=dict)
    unreadable: int = 0
    last_fault: str = ""

    @property
    def read(self) -> int:
        return self.kept + self.skipped.total()

    def skip(self, reason: str, place: str, count: int = 1) -> None:
        """Count sound input that makes no row, such as a statement with one agent."""
        self.skipped[reason] += count
        self._remember(reason, place)

    def fault(self, reason: str, place: str) -> None:
        """Count input that could not be understood. Too much of it ends the job."""
        self.skip(reason, place)
        self.unreadable += 1
        self.last_fault = f"{place}: {reason}"

    def note(self, reason: str, place: str) -> None:
        """Count a row that is kept, but that the user may want to look at."""
        self.noted[reason] += 1
        self._remember(reason, place)

    def _remember(self, reason: str, place: str) -> None:
        places = self.places.setdefault(reason, [])
        if len(places) < PLACES_SHOWN and place not in places:
            places.append(place)

    def __str__(self) -> str:
        lines = [f"Read {self.read:,} rows: kept {self.kept:,}, skipped {self.skipped.total():,}."]
        for outcome, counts in (("skipped", self.skipped), ("kept", self.noted)):
            lines += [
                f"  {count:,} {outcome}, {reason} ({'; '.join(self.places[reason])})"
                for reason, count in counts.most_common()
            ]
        return "\n".join(lines)
