from . import _concrete_graph
