#' Methods and their options
#'
#' `networkMethods()` lists them. `networkMethod()` ties options to one method,
#' which matters when the members of a consensus need different ones.
#'
#' @param name A method's name.
#' @param ... Its options.
#'
#' @return `networkMethods()` gives a list of default options for each method.
#'   `networkMethod()` gives a value for the `method` of [inferNetwork()].
#' @examples
#' names(networkMethods())
#' networkMethods()$genie3
#'
#' se <- simulateExpression(n_samples = 60, n_genes = 15)
#' members <- list("pearson", networkMethod("genie3", n_trees = 20))
#' getEdges(inferNetwork(se, members), top = 5)
#' @export
networkMethods <- function() {
    .call("_r.views.method_options")
}

#' @rdname networkMethods
#' @export
networkMethod <- function(name, ...) {
    structure(list(name = name, ...), class = "agrnMethod")
}
