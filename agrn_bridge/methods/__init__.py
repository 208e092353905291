"""The inference methods. Each is a frozen set of options that `tl.infer` takes as `method`."""

from ._additive import Additive as Additive
from ._agrn import Agrn as Agrn
from ._base import Method as Method
from ._ensemble import Consensus as Consensus
from ._forests import ExtraTrees as ExtraTrees
from ._forests import RandomForest as RandomForest
from ._genie3 import Genie3 as Genie3
from ._grnboost2 import Grnboost2 as Grnboost2
from ._leap import Leap as Leap
from ._pearson import Pearson as Pearson
from ._pidc import Pidc as Pidc
from ._plsnet import Plsnet as Plsnet
from ._ppcor import Ppcor as Ppcor
from ._regressor import Regressor as Regressor
from ._spearman import Spearman as Spearman
from ._svr import Svr as Svr

# Every method imported above can be asked for by its name.
BY_NAME: dict[str, type[Method]] = {
    method.name: method
    for method in list(globals().values())
    if isinstance(method, type) and issubclass(method, Method) and method not in (Method, Consensus)
}
