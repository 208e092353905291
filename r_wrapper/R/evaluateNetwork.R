#' Score a network against known edges
#'
#' Gene names are matched exactly, or ignoring letter case where that is
#' unambiguous. Names that do not match are an error.
#'
#' @param x The object that [inferNetwork()] returned; a table or file of
#'   source, target and weight, best first; or a weight matrix of regulators x
#'   targets, such as GENIE3's.
#' @param gold A table or file of source, target and an optional third column,
#'   in which only 0 or `FALSE` marks a false edge. By default
#'   `metadata(x)$gold`, which the data sets of this package have.
#' @param protocol `"plain"` (average precision and AUROC), `"dream4"`,
#'   `"dream5"` or `"beeline"`. Their figures cannot be compared.
#' @param universe The pairs that are scored: `"all"` pairs of genes, or
#'   `"gold"`, the gold standard's regulators x its genes.
#' @param network With `protocol = "dream5"`, the challenge's network (1, 3 or
#'   4), to get p-values.
#' @param key The network's name in `metadata(x)`.
#' @param group Which network to score, if there is one per group.
#' @param ... For the generic, the arguments of the method.
#'
#' @return A list of `aupr` and `auroc`; `density`, the precision of a random
#'   guess; counts of pairs; the `protocol` and `universe` used; and figures
#'   particular to the protocol.
#' @examples
#' se <- inferNetwork(simulateExpression(n_samples = 100, n_genes = 20))
#' evaluateNetwork(se)$aupr
#' str(evaluateNetwork(getEdges(se), metadata(se)$gold, protocol = "dream5"))
#' @export
setGeneric("evaluateNetwork", function(x, ...) {
    standardGeneric("evaluateNetwork")
})

#' @rdname evaluateNetwork
#' @export
setMethod("evaluateNetwork", "ANY", function(
    x, gold = NULL, protocol = "plain", universe = NULL, network = NULL,
    key = "agrn", group = NULL
) {
    .call("tl.evaluate", list(.prediction(x, key), gold), list(
        protocol = protocol, universe = universe, network = network, key = key,
        group = group
    ))
})

# A network in one of the forms that Python scores, plots and writes.
.prediction <- function(x, key) {
    if (is(x, "SummarizedExperiment")) {
        return(.withNetwork(x, key, also = c("gold", "universe")))
    }
    if (is(x, "Matrix") || (is.matrix(x) && is.numeric(x))) {
        return(.matrixEdges(as.matrix(x)))
    }
    x
}

.matrixEdges <- function(weights) {
    if (!any(rownames(weights) %in% colnames(weights))) {
        .stop(
            "This matrix has no gene in both its rows and its columns, so it ",
            "looks like expression, not like weights of regulators x targets. ",
            "Run `inferNetwork()` on it, or give the weights as an edge table."
        )
    }
    at <- which(weights != 0 | is.na(weights), arr.ind = TRUE, useNames = FALSE)
    at <- at[order(-abs(weights[at])), , drop = FALSE]
    data.frame(
        source = rownames(weights)[at[, 1]],
        target = colnames(weights)[at[, 2]], weight = weights[at]
    )
}
