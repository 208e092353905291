from . import datasets, get, io, methods, pl, pp, scoring, tl

__version__: str
__all__ = ["datasets", "get", "io", "methods", "pl", "pp", "scoring", "tl"]
