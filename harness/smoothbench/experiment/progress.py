"""Progress on standard error: a bar where one can be drawn, and otherwise an occasional line."""

import time
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

SECONDS_BETWEEN_LINES = 15


class FitProgress:
    """Counts fits. The time left is weighted by each fit's cost, since depths differ a hundredfold."""

    def __init__(self, fits: int, cost: float, show: bool) -> None:
        self._console = Console(stderr=True, quiet=not show, force_jupyter=False, soft_wrap=True, highlight=False)
        self._bar = Progress(
            BarColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            refresh_per_second=2,
            transient=True,
            redirect_stdout=False,
            disable=not self._console.is_interactive,
        )
        self._fits, self._cost_left = fits, cost
        self._trained = self._stored = 0
        self._trained_cost = 0.0
        self._started = self._last_line = time.monotonic()
        self._task = self._bar.add_task(self._status(), total=cost)

    def __enter__(self) -> FitProgress:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        self.say(f"{self._status()} in {_clock(time.monotonic() - self._started)}")

    def advance(self, cost: float, trained: bool) -> None:
        self._cost_left -= cost
        self._trained += trained
        self._stored += not trained
        self._trained_cost += cost * trained
        now, status = time.monotonic(), self._status()
        if self._trained_cost:
            status += f", about {_clock((now - self._started) * self._cost_left / self._trained_cost)} left"
        self._bar.update(self._task, advance=cost, description=status)
        if self._bar.disable and now - self._last_line > SECONDS_BETWEEN_LINES:
            self._last_line = now
            self.say(status)

    def say(self, *lines: str) -> None:
        for line in lines:
            self._console.print(line, markup=False, emoji=False)

    def _status(self) -> str:
        done = self._trained + self._stored
        return f"{done}/{self._fits} fits: {self._trained} trained, {self._stored} reused"


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(max(0, seconds))))
