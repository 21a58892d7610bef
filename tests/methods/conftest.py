from functools import partial

import pytest
import torch
from methods.method_samples import write_bert, write_town

from samewise.papers.methods.attrgnn.grid import GRIDS, Grid
from samewise.papers.methods.attrgnn.training import Cell
from samewise.papers.methods.ceam.options import Options


@pytest.fixture(scope="module", autouse=True)
def quick_and_private(tmp_path_factory):
    """Short training, a cache of the tests' own, and one thread, which is quickest for networks this small."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SAMEWISE_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
        patch.setitem(GRIDS, "halving", Grid((Cell(0.007, 0), Cell(0.001, 0)), ((2, 1), (12, 1))))
        patch.setitem(GRIDS, "none", Grid((Cell(0.007, 0),), ((12, 1),)))
        patch.setattr("samewise.papers.methods.ceam.method.Options", partial(Options, steps=10))
        yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return write_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    return write_town(tmp_path_factory.mktemp("town"))
