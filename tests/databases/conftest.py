import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import duckdb
import polars as pl
import psycopg
import pytest
from postgresql import PASSWORD, USER, running_server

from samewise.apps import demo

SAMPLES = Path(demo.__file__).parent / "samples"


@dataclass
class Database:
    """As a user's own program sees it."""

    engine: str
    name: str
    other_name: str  # of the same database

    def __call__(self, statement, *rows):
        connect = {"sqlite": sqlite3.connect, "duckdb": duckdb.connect, "postgresql": psycopg.connect}[self.engine]
        with closing(connect(self.name)) as connection:
            cursor = connection.cursor()
            if rows:
                cursor.executemany(statement.replace("?", "%s") if self.engine == "postgresql" else statement, rows)
            else:
                cursor.execute(statement)
            found = cursor.fetchall() if cursor.description else None
            connection.commit()
        return found

    def __getitem__(self, table):
        return f"{self.name}#{quote(table) if self.engine == 'postgresql' else table}"

    def load(self, *tables):
        for table in tables:
            frame = pl.read_csv(SAMPLES / f"{table}.csv", infer_schema=False)
            columns = ", ".join(f'"{name}" text' for name in frame.columns)
            self(f"CREATE TABLE {table} ({columns})")
            self(f"INSERT INTO {table} VALUES ({', '.join('?' * frame.width)})", *frame.rows())


@pytest.fixture(scope="session")
def server():
    with running_server() as folder:
        yield folder


@pytest.fixture(scope="session")
def samples():
    return SAMPLES


@pytest.fixture
def postgres(server):
    secret = quote(PASSWORD, safe="")
    database = Database(
        "postgresql",
        f"postgresql://{USER}:{secret}@{quote(server, safe='')}:5432/postgres",
        f"postgres:///postgres?host={server}&port=5432&user={USER}&password={secret}",
    )
    database("DROP SCHEMA IF EXISTS public, sales CASCADE; CREATE SCHEMA public")
    return database


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def database(request, tmp_path):
    if request.param == "postgresql":
        return request.getfixturevalue("postgres")
    (link := tmp_path / "link.db").symlink_to(file := tmp_path / f"my crm.{request.param}")
    return Database(request.param, str(file), str(link))
