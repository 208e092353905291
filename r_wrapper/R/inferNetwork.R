#' Infer a gene regulatory network
#'
#' Ranks which regulator controls which gene. The edges are those that Python's
#' `agrn.tl.infer` gives for the same data, options and seed.
#'
#' @param x A SummarizedExperiment or SingleCellExperiment, or a matrix, sparse
#'   Matrix or DelayedMatrix. Genes are rows, and have names. A sparse assay
#'   stays sparse, and a delayed one is read in blocks.
#' @param method The name of a method (see [networkMethods()]), the result of
#'   [networkMethod()], or a scikit-learn regressor made with reticulate. Give
#'   several, as a vector or list, for their consensus.
#' @param regulators The genes that may regulate others: names, a file of names,
#'   row positions, a logical vector, or the name of a logical `rowData` column.
#'   By default the column `is_tf`, or else all genes.
#' @param targets The same for the genes to explain. By default all genes.
#' @param samples Use only these: names, column positions, a logical vector, or
#'   the name of a logical `colData` column.
#' @param assay.type The assay's name or position. By default `"logcounts"`, or
#'   the only assay, or else `"X"`, which AnnData's main matrix becomes.
#' @param covariates `colData` columns, such as batch or donor, whose effect is
#'   removed from every gene.
#' @param groupby A `colData` column: infer a network for each of its groups.
#' @param time_key A `colData` column of times or pseudotimes.
#' @param series_key A `colData` column that tells time courses apart. A sample
#'   then predicts the next one in its course.
#' @param perturbation_key A `colData` column with the gene knocked out or down
#'   in each sample, and `NA` for controls.
#' @param gene_symbols A `rowData` column to use in place of the row names.
#' @param checkpoint A folder for finished blocks. Repeat the call to resume.
#' @param key_added Where in `metadata(x)` the result goes.
#' @param ... The method's options, such as `n_trees`, and these:
#'   * `normalize`: `"auto"`, the default, scales raw counts to equal depth and
#'     takes their log. `TRUE` and `FALSE` force the choice.
#'   * `hubs`: `TRUE` favours regulators with strong targets. It helps on
#'     simulated networks and hurts on real data.
#'   * `max_edges`: keep the best this many, by default 5 million. `Inf` keeps
#'     all.
#'   * `n_jobs`: threads, by default all. The result does not depend on it.
#'   * `rng`: the seed, by default 0. `set.seed()` has no effect.
#'
#' @return `x`, with the result in `metadata(x)[[key_added]]`: a plain list of
#'   `format`, `edges` and `params` that survives `saveRDS()`. A matrix comes
#'   back inside a SummarizedExperiment. Edges hold gene names, so they outlast
#'   subsetting, but steps that repeat the run then refuse.
#'
#' @seealso [getEdges()], [evaluateNetwork()], [addSignificance()]
#' @examples
#' se <- simulateExpression(n_samples = 100, n_genes = 20)
#' se <- inferNetwork(se, regulators = "is_tf")
#' getEdges(se, top = 5)
#'
#' fit <- inferNetwork(assay(se), "spearman", regulators = 1:4)
#' getEdges(fit, top = 5)
#' @export
setGeneric("inferNetwork", function(x, ...) standardGeneric("inferNetwork"))

#' @rdname inferNetwork
#' @export
setMethod("inferNetwork", "ANY", function(x, ...) {
    x <- .asExperiment(x)
    inferNetwork(x, ...)
})

#' @rdname inferNetwork
#' @export
setMethod("inferNetwork", "SummarizedExperiment", function(
    x, method = "additive", ..., regulators = NULL, targets = NULL,
    samples = NULL, assay.type = NULL, covariates = NULL, groupby = NULL,
    time_key = NULL, series_key = NULL, perturbation_key = NULL,
    gene_symbols = NULL, checkpoint = NULL, key_added = "agrn"
) {
    .infer("tl.infer", x, assay.type, c(list(method = method, ...), .given(
        regulators = regulators, targets = targets, samples = samples,
        covariates = covariates, groupby = groupby, time_key = time_key,
        series_key = series_key, perturbation_key = perturbation_key,
        gene_symbols = gene_symbols, checkpoint = checkpoint,
        key_added = key_added
    )))
})

.asExperiment <- function(x) {
    if (is(x, "SummarizedExperiment")) {
        return(x)
    }
    if (is.data.frame(x) || is(x, "DataFrame")) {
        x <- as.matrix(x)
    }
    if (length(dim(x)) != 2 || is(x, "Seurat")) {
        .stop(
            "Expected a SummarizedExperiment or a matrix of genes x samples, ",
            "not a ", class(x)[1], "."
        )
    }
    if (anyNA(rownames(x)) || anyNA(colnames(x))) {
        .stop("Some genes or samples have no name (NA). Name or drop them.")
    }
    SummarizedExperiment(list(X = x))
}

# Calls a Python function that reads an assay and writes into its object.
.infer <- function(name, x, assay.type, arguments) {
    unusable <- intersect(c("layer", "use_raw", "copy"), names(arguments))
    if (length(unusable)) {
        .stop(
            "`", unusable[1], "` is for Python. In R, `assay.type` chooses ",
            "the values, and a copy is always returned."
        )
    }
    if ("BPPARAM" %in% names(arguments)) {
        .stop("The work runs on threads. Set `n_jobs` in place of `BPPARAM`.")
    }
    key <- c(arguments[["key_added"]], "agrn")[1]
    if (key %in% names(metadata(x)) && !.isNetwork(metadata(x)[[key]])) {
        .stop(
            "`metadata(x)$", key, "` holds something other than a network. ",
            "Choose another `key_added`."
        )
    }
    for (genes in intersect(c("regulators", "targets"), names(arguments))) {
        arguments[[genes]] <- .chooseGenes(x, arguments[[genes]], genes)
    }
    arguments$samples <- .chooseSamples(x, arguments[["samples"]])
    parts <- .withExpression(x, assay.type, arguments[["gene_symbols"]])
    .update(x, .call(name, list(parts), arguments))
}
