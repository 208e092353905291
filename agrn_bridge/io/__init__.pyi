from ._annotations import read_annotations as read_annotations
from ._edges import read_edges as read_edges
from ._edges import read_gold as read_gold
from ._expression import read_expression as read_expression
from ._regulators import read_regulators as read_regulators
from ._graph import to_networkx as to_networkx
from ._write import write_edges as write_edges
