import pytest

from samewise.apps.demo import SAMPLES


@pytest.fixture(scope="session")
def products():
    return SAMPLES / "shop.csv", SAMPLES / "supplier.csv"


@pytest.fixture(scope="session")
def places():
    return SAMPLES / "atlas.ttl", SAMPLES / "gazetteer.nt"
