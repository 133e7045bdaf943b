"""The `schema` command."""

import json

import click


@click.command()
def schema() -> None:
    """Print the JSON Schema of results.json."""
    from auditlang.results.schema import record_schema

    click.echo(json.dumps(record_schema(), indent=1))
