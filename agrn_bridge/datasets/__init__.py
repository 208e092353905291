"""Data with a known network: a simulator, and public benchmarks that download on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
