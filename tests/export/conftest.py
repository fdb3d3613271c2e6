import pytest
from engines import DuckDB, Onnx, Postgres, Python, SQLite

DATABASES = ["sqlite", "duckdb", "postgres"]


@pytest.fixture(scope="session")
def sqlite():
    return SQLite()


@pytest.fixture(scope="session")
def duckdb():
    return DuckDB()


@pytest.fixture(scope="session")
def postgres(request):
    address = request.config.getoption("--postgres")
    if address is None:
        pytest.skip("needs --postgres")
    database = Postgres(address)
    yield database
    database.connection.close()


@pytest.fixture(scope="session", params=DATABASES)
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session", params=[*DATABASES, "python", "onnx"])
def engine(request):
    others = {"python": Python(), "onnx": Onnx()}
    return others.get(request.param) or request.getfixturevalue(request.param)
