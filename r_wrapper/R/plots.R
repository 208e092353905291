#' Plot a network
#'
#' `plotNetwork()` draws the best edges, and `plotNeighbourhood()` one gene with
#' its strongest targets and regulators. An arrow is activation and a bar is
#' repression. `plotContributions()` draws what [explainTarget()] returns, a dot
#' for each sample.
#'
#' The plots are matplotlib's, shown as an image on R's current device. For
#' vector graphics give a `file`, or draw [getGraph()] with igraph or ggraph.
#'
#' @inheritParams getWeightMatrix
#' @param x The object that [inferNetwork()] returned. The first two functions
#'   also take a table of edges.
#' @param top How many edges, or regulators, to draw.
#' @param gold Known edges, as for [evaluateNetwork()]. Colour then tells true
#'   from false edges.
#' @param gene,target A gene's name.
#' @param file Save the plot here, as PDF, SVG or PNG, in place of drawing it.
#' @param ... Filters of [getEdges()]. For `plotContributions()`, `method` as in
#'   [explainTarget()].
#'
#' @return The picture as a grid object, invisibly.
#' @examples
#' se <- inferNetwork(simulateExpression(n_samples = 100, n_genes = 20))
#' plotNetwork(se, top = 25, gold = metadata(se)$gold)
#' plotNeighbourhood(se, getEdges(se)$source[1], top = 6)
#' plotContributions(se, getEdges(se)$target[1])
#' @export
plotNetwork <- function(x, top = 50, gold = NULL, key = "agrn", group = NULL,
                        file = NULL, ...) {
    .plot("network", list(.prediction(x, key)), file, list(
        top = top, gold = gold, key = key, group = group, ...
    ))
}

#' @rdname plotNetwork
#' @export
plotNeighbourhood <- function(x, gene, top = 20, gold = NULL, key = "agrn",
                              group = NULL, file = NULL, ...) {
    .plot(
        "neighbourhood", list(.prediction(x, key), as.character(gene)), file,
        list(top = top, gold = gold, key = key, group = group, ...)
    )
}

#' @rdname plotNetwork
#' @export
plotContributions <- function(x, target, top = 10, key = "agrn", group = NULL,
                              file = NULL, ...) {
    parts <- .withNetwork(x, key, expression = TRUE)
    .plot("shap_summary", list(parts, as.character(target)), file, list(
        top = top, key = key, group = group, ...
    ))
}

#' Plot several results side by side
#'
#' `plotCurves()` draws precision-recall and ROC curves, `plotComparison()` the
#' scores as bars, and `plotOverlap()` how many of their best edges each two
#' results share.
#'
#' @inheritParams evaluateNetwork
#' @inheritParams plotNetwork
#' @param results An object with one or more networks, or a named list of
#'   anything that [evaluateNetwork()] takes. `plotComparison()` also takes a
#'   table of scores, with the columns `method`, the metrics and optionally
#'   `dataset`.
#' @param keys Which of an object's networks to draw. By default all.
#' @param top How many of each result's best edges to compare.
#' @param ... `group` for all; `protocol` and `universe` as in
#'   [evaluateNetwork()]; `kind` (`"pr"`, `"roc"` or `"both"`) for curves;
#'   `metrics` for bars; and `directed = FALSE` to let an edge and its reverse
#'   overlap.
#'
#' @return The picture as a grid object, invisibly.
#' @examples
#' se <- inferNetwork(simulateExpression(n_samples = 100, n_genes = 20))
#' se <- inferNetwork(se, "pearson", key_added = "pearson")
#' plotCurves(se)
#' plotComparison(se)
#' plotOverlap(se, top = 30)
#' @export
plotCurves <- function(results, gold = NULL, keys = NULL, file = NULL, ...) {
    .plotResults("curves", results, keys, file, list(gold = gold, ...))
}

#' @rdname plotCurves
#' @export
plotComparison <- function(results, gold = NULL, keys = NULL, file = NULL,
                           ...) {
    .plotResults("comparison", results, keys, file, list(gold = gold, ...))
}

#' @rdname plotCurves
#' @export
plotOverlap <- function(results, top = 100, keys = NULL, file = NULL, ...) {
    .plotResults("overlap", results, keys, file, list(top = top, ...))
}

.plotResults <- function(plot, results, keys, file, arguments) {
    if (is(results, "SummarizedExperiment")) {
        stored <- names(Filter(.isNetwork, metadata(results)))
        drawn <- if (is.null(keys)) stored else keys
        results <- .withNetwork(
            results, c(drawn, "agrn")[1],
            also = c(drawn, "gold", "universe")
        )
    } else if (is.list(results) && !is.data.frame(results)) {
        results <- lapply(results, .prediction, "agrn")
    }
    arguments$keys <- if (!is.null(keys)) I(keys)
    arguments$metrics <- if (length(arguments$metrics)) I(arguments$metrics)
    .plot(plot, list(results), file, arguments)
}

.plot <- function(plot, positional, file, named) {
    picture <- .call(
        "_r.views.picture", c(plot, positional), c(list(file = file), named)
    )
    grob <- grid::rasterGrob(structure(
        picture$pixels,
        dim = picture$dim, class = "nativeRaster", channels = 4L
    ))
    if (is.null(file)) {
        grid::grid.newpage()
        grid::grid.draw(grob)
    }
    invisible(grob)
}
