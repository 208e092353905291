#' A network for other R packages
#'
#' `getWeightMatrix()` and `getLinks()` give what GENIE3's `GENIE3()` and
#' `getLinkList()` do, so that a SCENIC pipeline can use any method here.
#'
#' @inheritParams getEdges
#' @param group The group, for a run with `groupby`.
#' @param signed Give repression a negative weight.
#' @param ... Filters of [getEdges()], such as `top`.
#'
#' @return
#' * `getWeightMatrix()`: a matrix of regulators x targets, with 0 for no edge.
#' * `getLinks()`: a data frame of `regulatoryGene`, `targetGene` and `weight`,
#'   best first.
#' * `getGraph()`: a directed igraph graph, with the columns of [getEdges()] as
#'   attributes of its edges.
#' @examples
#' se <- inferNetwork(simulateExpression(n_samples = 100, n_genes = 20))
#' getWeightMatrix(se)[1:3, 1:4]
#' getLinks(se, top = 5)
#' getGraph(se, top = 20)
#' @export
getWeightMatrix <- function(x, key = "agrn", group = NULL, signed = FALSE) {
    weights <- .call(
        "_r.views.weight_matrix", list(.withNetwork(x, key)),
        list(key = key, group = group, signed = signed)
    )
    structure(weights$values, dimnames = lapply(weights$names, as.vector))
}

#' @rdname getWeightMatrix
#' @export
getLinks <- function(x, key = "agrn", group = NULL, ...) {
    edges <- .oneNetwork(x, key, group, ...)
    data.frame(
        regulatoryGene = edges$source, targetGene = edges$target,
        weight = edges$weight
    )
}

#' @rdname getWeightMatrix
#' @export
getGraph <- function(x, key = "agrn", group = NULL, ...) {
    if (!requireNamespace("igraph", quietly = TRUE)) {
        .stop("`getGraph()` needs igraph: install.packages(\"igraph\").")
    }
    edges <- .oneNetwork(x, key, group, ...)
    igraph::graph_from_data_frame(as.data.frame(edges))
}

.oneNetwork <- function(x, key, group, ...) {
    groups <- .storedNetwork(x, key)$params[["groups"]]
    if (is.null(group) && length(groups)) {
        .stop(
            "This result has a network per group. Choose a `group` from: ",
            toString(sQuote(groups, FALSE)), "."
        )
    }
    getEdges(x, key = key, group = group, ...)
}
