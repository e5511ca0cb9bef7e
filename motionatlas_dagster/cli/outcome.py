"""What a command's runs came to, printed as it is found."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from motionatlas_dagster.cli.console import say
from motionatlas_dagster.store.manifest import Manifest
from motionatlas_dagster.store.tables import Tables

LISTED = 10


@dataclass
class Report:
    computed: list[tuple[str, str]] = field(default_factory=list)
    reused: list[tuple[str, str]] = field(default_factory=list)
    rejected: int = 0
    failed: int = 0
    """Items that the next run tries again, and stages that were stopped."""
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    exit_code: int = 0
    stopped: bool = False
    """Nothing further can succeed for now."""

    def note_asset(self, name: str, key: str, computed: bool) -> None:
        (self.computed if computed else self.reused).append((name, key))

    def note_items(self, name: str, key: str, manifest: Manifest, tables: Tables) -> None:
        counts = manifest.total("counts")
        self.rejected += counts["rejected"]
        self.failed += counts["failed"]
        self.exit_code = max(self.exit_code, int(self.failed > 0))
        for status, style in (("rejected", "yellow"), ("failed", "red")):
            if count := counts[status]:
                among = f", of which the first {LISTED} are" if count > LISTED else ""
                say(f"{key}: {name} {status} {count}{among}:", style)
                for entry in islice(tables.entries(manifest.stage, manifest.partition, status), LISTED):
                    say(f"  {entry.item}: {entry.reason}")

    def note_failed_check(self, check: str, asset: str, wrong: str, figures: dict[str, Any]) -> None:
        listed = ", ".join(f"{name}: {value}" for name, value in figures.items() if name != "preview")
        self.warnings.append(f"check {check} of {asset} failed ({listed})")
        say(f"Warning: {wrong} (check {check} of {asset})", "yellow")

    def note_error(self, message: str, exit_code: int, stops_all: bool) -> None:
        if message not in self.errors:  # One stop ends every branch of the graph with the same words.
            say(f"Error: {message}", "red")
            self.errors.append(message)
            self.failed += 1
        self.exit_code = max(self.exit_code, exit_code)
        self.stopped |= stops_all
