quietly <- function(code) suppressMessages(code)

infer <- function(...) quietly(inferNetwork(...))

edgesOf <- function(...) as.data.frame(getEdges(infer(...)))

# Runs Python statements, and gives the variable `out`, which must be text.
python <- function(...) {
    code <- paste(
        "import agrn_bridge as agrn, anndata, numpy as np, pandas as pd",
        "out = ''", ...,
        sep = "\n"
    )
    main <- reticulate::py_run_string(code, convert = FALSE)
    reticulate::py_to_r(main$out)
}

# Calls a function of `probe.py` by the route that every other call takes.
probe <- function(name, ...) {
    python(
        "import runpy, types",
        sprintf("found = runpy.run_path(r'%s')", test_path("probe.py")),
        "agrn.probe = types.SimpleNamespace(**found)"
    )
    .call(paste0("probe.", name), list(...))
}

# Genes x samples, in which g1 drives g2 and g3 represses g4.
planted <- function(genes = 8, samples = 60) {
    withr::local_seed(1)
    values <- matrix(rnorm(genes * samples), genes, dimnames = list(
        paste0("g", seq_len(genes)), paste0("s", seq_len(samples))
    ))
    values[2, ] <- values[1, ] + values[2, ] / 10
    values[4, ] <- -values[3, ] + values[4, ] / 10
    pmax(values + 1, 0)
}

expect_refusal <- function(code, pattern) {
    testthat::expect_error(quietly(code), pattern, class = "agrnError")
}
