"""Reading a study's own SQL: the tables that it names, and the line of any mistake."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import sqlglot
from sqlglot import exp

from speechmart.problems import InputError
from speechmart.text import decode_text


def parse_select(path: Path) -> tuple[str, dict[str, int]]:
    """A file's one SELECT, and the tables that it reads, each with the line that first names it."""
    try:
        sql = decode_text(path.read_bytes())
        parsed = sqlglot.parse(sql, "duckdb")
    except sqlglot.ParseError as error:
        first = error.errors[0] if error.errors else {"line": 1, "highlight": "the start"}
        raise InputError(f"{path}, line {first['line']}: bad SQL at {first['highlight']}") from None
    except sqlglot.TokenError:
        raise InputError(
            f"{path}, line {_unclosed_line(sql)}: a quote or comment is not closed"
        ) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    statements = [s for s in parsed if s and not isinstance(s, exp.Semicolon)]
    if len(statements) != 1 or not isinstance(statements[0], exp.Query | exp.Pivot):
        raise InputError(f"{path}, line 1: the file must hold exactly one SELECT")
    named = [
        (table.name.lower(), table.this.meta.get("line", 1))
        for table in statements[0].find_all(exp.Table)
        if table.name and table.name.lower() not in _ctes_in_scope(table)
    ]
    return sql, dict(sorted(named, reverse=True))


def _unclosed_line(sql: str) -> int:
    """The line after the longest start of the text in which all that opens also closes."""
    lines = sql.splitlines()
    for count in reversed(range(len(lines))):
        with suppress(sqlglot.TokenError):
            tokens = sqlglot.tokenize("\n".join(lines[:count]), "duckdb")
            # A later quote closes the open one, and the text between them becomes one token.
            if not any("\n" in token.text for token in tokens):
                return count + 1
    return 1


def _ctes_in_scope(table: exp.Table) -> Iterator[str]:
    """Those of enclosing queries and, from inside a CTE, only the earlier ones."""
    inner: exp.Expr = table
    while (outer := inner.parent) is not None:
        if isinstance(outer, exp.With):
            earlier = outer.expressions[: None if outer.recursive else inner.index]
            yield from (cte.alias.lower() for cte in earlier)
        elif not isinstance(inner, exp.With):
            for clause in outer.iter_expressions():
                if isinstance(clause, exp.With):
                    yield from (cte.alias.lower() for cte in clause.expressions)
        inner = outer
