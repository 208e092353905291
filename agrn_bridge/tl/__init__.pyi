from ._agrn import agrn as agrn
from ._anovag3 import anovag3 as anovag3
from ._compare import compare as compare
from ._evaluate import evaluate as evaluate
from ._explain import explain as explain
from ._infer import infer as infer
from ._significance import significance as significance
from ._stability import stability as stability
