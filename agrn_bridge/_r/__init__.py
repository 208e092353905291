"""The Python half of the bridge to R.

`values` and `experiment` serve both directions. `wire` and `calls` serve the R package, through reticulate.
"""
