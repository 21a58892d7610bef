import shutil

import pytest
from synthetic import people, table

import samewise

PEOPLE = people(330)


def rows_of(source, numbers):
    """Person 7 has the id 7 in every source, and each source has its own headers."""
    rows = table(PEOPLE, numbers, "")
    if source == "crm":
        return rows
    if source == "shop":
        rows = table(PEOPLE, numbers, "", slips=True)
        return rows.select("id", c1="born", c2="town", c3="surname", c4="postcode", c5="given", c6="street")
    return rows.select("id", Forename="given", Family="surname", Road="street", DOB="born")


@pytest.fixture(scope="session")
def rows():
    return rows_of


@pytest.fixture(scope="session")
def three():
    return {
        "crm": rows_of("crm", range(200)),
        "shop": rows_of("shop", range(100, 260)),
        "club": rows_of("club", range(0, 300, 3)),
    }


@pytest.fixture(scope="session")
def first_run(three, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first") / "store"
    return folder, samewise.resolve(three, store=folder)


@pytest.fixture
def store(first_run, tmp_path):
    """A store of the three sources."""
    return shutil.copytree(first_run[0], tmp_path / "store")


@pytest.fixture(scope="session")
def entities_of():
    return lambda result: {f"{source}:{id}": entity for source, id, entity in result.records[:, :3].rows()}


@pytest.fixture
def before(first_run, entities_of):
    return entities_of(first_run[1])


@pytest.fixture
def files(tmp_path):
    """Write frames as CSV files that are called as their keywords."""

    def write(**frames):
        for name, frame in frames.items():
            frame.write_csv(tmp_path / f"{name}.csv")
        return [tmp_path / f"{name}.csv" for name in frames]

    return write
