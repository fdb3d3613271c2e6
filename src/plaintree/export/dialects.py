"""What each SQL engine needs in order to compare values as `predict` does."""

from typing import NamedTuple

from plaintree.errors import SettingError


class Dialect(NamedTuple):
    """In a template, `{}` stands for a column or a literal."""

    name: str  # As sqlglot knows it.
    double: str  # A literal that is a double, not a decimal: an exponent is added where this has "e".
    text: str  # A column as text that compares byte by byte, whatever its collation.
    without_nan: str = "{}"  # NaN sorts above every number in most engines that have it.
    day: str = "CAST({} AS DATE)"
    date: str = "DATE '{}'"
    time: str = "TIMESTAMP '{}'"
    zoned_time: str = "TIMESTAMPTZ '{}+00:00'"
    second_digits: int = 6
    has_booleans: bool = True
    is_boolean: str | None = None  # Whether a column's type is a real boolean.
    greatest: str = "GREATEST"
    star_except: str | None = None  # The keyword that leaves columns out of a `*`.
    fence: str = ""  # Keeps the planner from copying a subquery's expressions into each of their uses.
    folds_names: bool = True  # Whether even quoted names ignore case.


DIALECTS = {
    "sqlite": Dialect(
        "sqlite",
        double="{}",
        text="{} COLLATE BINARY",
        day="SUBSTR({}, 1, 10)",
        date="'{}'",
        time="'{}'",
        zoned_time="'{}'",
        second_digits=9,
        has_booleans=False,
        greatest="MAX",
        fence=" LIMIT 1 OFFSET 0",
    ),
    "duckdb": Dialect(
        "duckdb",
        double="{}e0",
        text='CAST({} AS TEXT) COLLATE "binary"',
        without_nan="NULLIF(CAST({} AS DOUBLE), 'NaN')",
        second_digits=9,
        is_boolean="TYPEOF({}) = 'BOOLEAN'",
        star_except="EXCLUDE",
    ),
    "postgres": Dialect(
        "postgres",
        double="{}::float8",
        text='{}::text COLLATE "C"',
        without_nan="NULLIF({}::float8, 'NaN')",
        is_boolean="PG_TYPEOF({}) = 'boolean'::regtype",
        fence=" OFFSET 0",
        folds_names=False,
    ),
    "mysql": Dialect(
        "mysql",
        double="{}e0",
        text="CAST(CONVERT({} USING utf8mb4) AS BINARY)",
        fence=" LIMIT 1",
        zoned_time="TIMESTAMP '{}+00:00'",
    ),
    "sqlserver": Dialect(
        "tsql",
        double="{}e0",
        # Every collation ignores trailing spaces, so both sides get a last character that is none.
        text="(CAST({} AS NVARCHAR(MAX)) + N'|') COLLATE Latin1_General_100_BIN2",
        date="CAST('{}' AS DATE)",
        time="CAST('{}' AS DATETIME2)",
        zoned_time="CAST('{} +00:00' AS DATETIMEOFFSET)",
        second_digits=7,
        has_booleans=False,
    ),
    "bigquery": Dialect(
        "bigquery",
        double="{}e0",
        text="COLLATE(CAST({} AS STRING), '')",
        without_nan="IF(IS_NAN({0}), NULL, {0})",
        time="DATETIME '{}'",
        zoned_time="TIMESTAMP '{}+00:00'",
        star_except="EXCEPT",
    ),
    "snowflake": Dialect(
        "snowflake",
        double="{}::DOUBLE",
        text="COLLATE({}::VARCHAR, 'utf8')",
        without_nan="NULLIF({}::DOUBLE, 'NaN'::DOUBLE)",
        time="'{}'::TIMESTAMP_NTZ",
        zoned_time="'{} +00:00'::TIMESTAMP_TZ",
        second_digits=9,
        star_except="EXCLUDE",
        folds_names=False,
    ),
    "spark": Dialect(
        "spark",
        double="{}e0",
        text="CAST({} AS STRING) COLLATE UTF8_BINARY",
        without_nan="NANVL(CAST({} AS DOUBLE), NULL)",
        time="TIMESTAMP_NTZ '{}'",
        zoned_time="TIMESTAMP '{}+00:00'",
        star_except="EXCEPT",
    ),
}

_OTHER_NAMES = {"postgresql": "postgres", "tsql": "sqlserver", "mssql": "sqlserver"}


def find_dialect(name: str) -> Dialect:
    key = str(name).lower().replace(" ", "")
    key = _OTHER_NAMES.get(key, key)
    if key not in DIALECTS:
        raise SettingError(f"There is no SQL dialect {name!r}. Choose from {', '.join(DIALECTS)}.")
    return DIALECTS[key]
