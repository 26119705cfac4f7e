"""`toolwire run`."""

import sys
from typing import Any

import click

from toolwire.cli.options import json_option, read_setup, reserve_stdout, setup_options, usage_errors


@click.command()
@click.argument("prompt")
@setup_options
@json_option
def run(as_json: bool, **options: Any) -> None:
    """Run one prompt and show each round trip. Exits with 0 if answered, 1 if not, 2 for bad usage."""
    from toolwire import engine
    from toolwire.cli.terminal import RunPrinter

    printer, stdout = RunPrinter(), reserve_stdout() if as_json else None
    with usage_errors():
        job = engine.start(*read_setup(options), on_progress=(lambda _run: None) if as_json else printer.progress)
    try:
        job.result()
    except KeyboardInterrupt:
        job.stop()
    if as_json:
        click.echo(job.run.model_dump_json(indent=2), stdout)
    else:
        printer.conclude(job.run)
    sys.exit(job.run.status != "answered")
