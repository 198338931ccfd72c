"""Messages and progress, both on standard error."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
)

log = logging.getLogger("scigraft")
console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)

SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress(task: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Yield `advance(count=1, status="")`. A terminal gets a bar, and a log an occasional line."""
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    row = bar.add_task(task, total=total, status="")
    started = last_line = time.monotonic()

    def advance(count: int = 1, status: str = "") -> None:
        nonlocal last_line
        bar.update(row, advance=count, status=status)
        now, done = time.monotonic(), int(bar.tasks[0].completed)
        if bar.disable and done and now - last_line > SECONDS_BETWEEN_LINES:
            last_line = now
            state = f"{done:,}"
            if total:
                left = timedelta(seconds=round((now - started) * (total - done) / done))
                state += f" of {total:,}, {left} left"
            log.info("%s: %s%s", task, state, f", {status}" if status else "")

    with bar:
        yield advance
