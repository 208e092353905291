"""The inference methods. Each is a frozen set of options that `tl.infer` takes as `method`."""

from ._additive import Additive as Additive
from ._base import Method as Method
from ._ensemble import Consensus as Consensus

# Every method imported above can be asked for by its name.
BY_NAME: dict[str, type[Method]] = {
    method.name: method
    for method in list(globals().values())
    if isinstance(method, type) and issubclass(method, Method) and method not in (Method, Consensus)
}
