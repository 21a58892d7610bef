import pytest

from samewise.core.errors import InputError
from samewise.io.readers import read_graph


@pytest.fixture
def save(tmp_path):
    """Write text as UTF-8, or bytes, and return the path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def facts():
    """Read a source and return its values as sorted (id, attribute, value)."""

    def facts(source, side="left", **options):
        graph = read_graph(source, side=side, **options)
        return sorted((graph.ids[entity], name, value) for entity, name, value, *_ in graph.attributes.rows())

    return facts


@pytest.fixture(scope="session")
def refusal():
    """The message with which a source is refused."""

    def refusal(source, side="left", **options):
        with pytest.raises(InputError) as caught:
            read_graph(source, side=side, **options)
        assert caught.value.remedy
        return str(caught.value)

    return refusal
