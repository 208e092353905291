from ._regulators import mark_regulators as mark_regulators
from ._time_varying import time_varying_genes as time_varying_genes
