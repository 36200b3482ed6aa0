"""The whole flow, on the bundled synthetic voices."""

import contextlib
import shlex
import shutil
import tempfile
from importlib.resources import files

import click

_STEPS = (
    "train voices/enrol -o home.ekm",
    "identify home.ekm voices/test",
    "build home.ekm --board virtual-m0 -o firmware",
    "hil home.ekm voices/test --board virtual-m0",
)


@click.command()
@click.pass_context
def demo(context: click.Context) -> None:
    """Train, build and verify on bundled synthetic voices, one of them a stranger."""
    main = context.find_root().command
    assert isinstance(main, click.Group)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(str(files("edgekit") / "voices"), "voices")
        for step in _STEPS:
            click.secho(f"$ edgekit {step}", bold=True)
            name, *arguments = shlex.split(step)
            with main.commands[name].make_context(name, arguments, context) as inner:
                inner.command.invoke(inner)
            click.echo()
    click.echo(
        "The emulated board computed exactly what the workstation did. Next: edgekit train YOUR_FOLDER -o home.ekm"
    )
