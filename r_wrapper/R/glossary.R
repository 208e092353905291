# Python's messages name Python's functions and objects. These are R's.

.functionNames <- c(
    "tl.infer" = "inferNetwork",
    "tl.anovag3" = "inferAnovag3",
    "tl.evaluate" = "evaluateNetwork",
    "tl.significance" = "addSignificance",
    "tl.stability" = "addStability",
    "tl.compare" = "compareGroups",
    "tl.explain" = "explainTarget",
    "pp.mark_regulators" = "markRegulators",
    "pp.time_varying_genes" = "markTimeVarying",
    "get.edges" = "getEdges",
    "io.read_regulators" = "readRegulators",
    "read_edges" = "readEdges",
    "datasets.tf_list" = "loadRegulators"
)

.phrases <- c(
    "AnnData holds samples x genes (`adata.T`)" = "genes go in rows (`t(x)`)",
    "`adata.var_names_make_unique()`" = "`make.unique(rownames(x))`",
    "adata.var" = "rowData(x)",
    "adata.obs" = "colData(x)",
    "=False" = " = FALSE",
    "=True" = " = TRUE",
    "True or False" = "TRUE or FALSE",
    "True and False" = "TRUE and FALSE",
    "missing (NaN)" = "missing (NA)"
)

.inR <- function(text) {
    from <- c(sprintf("`%s`", names(.functionNames)), names(.phrases))
    to <- c(sprintf("`%s()`", .functionNames), .phrases)
    for (i in seq_along(from)) {
        text <- gsub(from[i], to[i], text, fixed = TRUE)
    }
    text
}
