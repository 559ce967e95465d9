"""Progress bars for long work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Report = Callable[[float], None]


def silent(_fraction: float) -> None:
    """Report to nobody."""


@contextmanager
def progress_bar(enabled: bool, title: str) -> Iterator[Report]:
    """Show a bar on stderr, and give the function that sets the fraction done."""
    if not enabled:
        yield silent
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (TextColumn(title, markup=False), BarColumn(), TaskProgressColumn())
    with Progress(
        *columns, TimeElapsedColumn(), console=Console(stderr=True), redirect_stdout=False
    ) as bar:
        task = bar.add_task(title, total=1.0)
        yield lambda fraction: bar.update(task, completed=min(max(fraction, 0.0), 1.0))
        bar.update(task, completed=1.0)
