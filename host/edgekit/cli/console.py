"""Results go to standard output; progress and messages to standard error."""

import json
from collections.abc import Iterable, Sequence

import click


def print_json(value: object) -> None:
    click.echo(json.dumps(value))


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """Columns padded to line up; those whose last row starts with a digit, on the right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            cell.rjust(width) if index and cells[-1][index][:1].isdigit() else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        click.echo("  ".join(padded).rstrip())


def tell(text: str) -> None:
    click.echo(text, err=True)


def complain(error: Exception) -> None:
    tell(f"Error: {error}")
