from collections.abc import Iterator
from typing import Annotated

import typer

from speechmart.cli.arguments import HERE, FormatOption, ReleaseOption, StudyOption
from speechmart.cli.output import Format, print_rows
from speechmart.problems import InputError


def sql(
    query: Annotated[str, typer.Argument(help="A query in DuckDB's SQL.")],
    study: StudyOption = HERE,
    format: FormatOption = Format.table,
    release: ReleaseOption = None,
) -> None:
    """Run a read-only query on the latest release, or on a frozen one."""
    import duckdb

    from speechmart.api import PublishedStudy

    def rows(result: duckdb.DuckDBPyConnection) -> Iterator[tuple[object, ...]]:
        while chunk := result.fetchmany(2048):
            yield from chunk

    with PublishedStudy(study, release) as published:
        try:
            if not published.connection.extract_statements(query):
                raise InputError("The query is empty.")
            result = published.connection.execute(query)
            print_rows([column for column, *_ in result.description], rows(result), format)
        except duckdb.Error as error:
            raise InputError(str(error)) from None
