#' Regulators and their targets
#'
#' @inheritParams getWeightMatrix
#' @param sign `1` keeps only activated targets, and `-1` only repressed ones.
#' @param min_targets Leave out regulators with fewer targets.
#' @param ... Where to cut the network, as in [getEdges()]: `max_fdr = 0.05` or
#'   `top_per_target = 5`, say. Without a filter, nearly every gene is in every
#'   regulon.
#'
#' @return `getRegulons()` gives a list of each regulator's targets, best first,
#'   in the form that AUCell takes.
#'
#'   `rankRegulators()` gives a `DataFrame`, most influential `regulator` first.
#'   `influence` is the sum of its edges' weights, and `n_targets`,
#'   `n_activated` and `n_repressed` count them.
#' @examples
#' se <- inferNetwork(simulateExpression(n_samples = 100, n_genes = 20))
#' getRegulons(se, top_per_target = 1, sign = 1)
#' rankRegulators(se, top = 30)
#' @export
getRegulons <- function(x, key = "agrn", group = NULL, sign = NULL,
                        min_targets = 1, ...) {
    regulons <- .get("regulons", x, key, list(
        group = group, sign = sign, min_targets = min_targets, ...
    ))
    lapply(regulons, as.vector)
}

#' @rdname getRegulons
#' @export
rankRegulators <- function(x, key = "agrn", group = NULL, ...) {
    .withNames(.get("regulators", x, key, list(group = group, ...)))
}
