"""Networks against a gold standard, by four published rules. `tl.evaluate` is the usual way in."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
