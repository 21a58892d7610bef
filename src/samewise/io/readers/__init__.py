"""Files and data frames into graphs and pairs."""

from samewise.io.readers.links import read_links
from samewise.io.readers.names import check_names, find_attribute, without
from samewise.io.readers.sources import read_graph, read_graphs, read_whole

__all__ = ["check_names", "find_attribute", "read_graph", "read_graphs", "read_links", "read_whole", "without"]
