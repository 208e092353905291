# Experiments on their way to Python and back, as the parts that
# agrn_bridge/_r/experiment.py knows. Each call sends only what it needs.

.parts <- function(x, metadata = list()) {
    structure(class = "agrnExperiment", list(
        dim = dim(x),
        rownames = if (!is.null(rownames(x))) I(as.vector(rownames(x))),
        rowData = rowData(x),
        metadata = metadata
    ))
}

.addSamples <- function(parts, x, assay) {
    parts$colnames <- if (!is.null(colnames(x))) I(as.vector(colnames(x)))
    parts$colData <- colData(x)
    if (!is.null(assay)) {
        parts$assays <- structure(list(.packAssay(x, assay)), names = assay)
    }
    parts
}

.withExpression <- function(x, assay.type, gene_symbols = NULL) {
    if (is.null(rownames(x)) && is.null(gene_symbols)) {
        .stop(
            "The genes have no names. Set `rownames(x)`: genes go in rows, ",
            "and samples in columns."
        )
    }
    .addSamples(.parts(x), x, .chooseAssay(x, assay.type))
}

.isNetwork <- function(entry) {
    is.list(entry) && all(c("format", "edges", "params") %in% names(entry))
}

.storedNetwork <- function(x, key) {
    if (!is(x, "SummarizedExperiment")) {
        .stop(
            "Expected the object that `inferNetwork()` returned, not a ",
            class(x)[1], "."
        )
    }
    networks <- Filter(.isNetwork, metadata(x))
    if (!is.character(key) || length(key) != 1 || !key %in% names(networks)) {
        .stop(
            "No network is stored under the key '", toString(key), "'. ",
            if (length(networks)) {
                paste("Stored networks:", toString(names(networks)))
            } else {
                "Keep what `inferNetwork()` returns: x <- inferNetwork(x)"
            }, "."
        )
    }
    networks[[key]]
}

# The network under `key`, and with `expression` the data that it came from.
.withNetwork <- function(x, key, expression = FALSE, also = character()) {
    network <- .storedNetwork(x, key)
    stored <- metadata(x)[intersect(also, names(metadata(x)))]
    stored[[key]] <- network
    parts <- .parts(x, stored)
    # A network from AnnData's `.raw` names the genes of that experiment.
    raw <- if (isTRUE(network$params$use_raw) && "raw" %in% .altExpNames(x)) {
        SingleCellExperiment::altExp(x, "raw")
    }
    if (!is.null(raw)) {
        if (!expression) { # its gene names are enough
            assays(raw, withDimnames = FALSE) <- list(X = Matrix::sparseMatrix(
                integer(), integer(),
                x = double(), dims = dim(raw)
            ))
        }
        parts$raw <- .withExpression(raw, NULL)
    }
    assay <- network$params[["layer"]]
    if (expression && !is.null(assay) && !assay %in% .assayNames(x)) {
        .stop("The network came from the assay '", assay, "', which is gone.")
    }
    if (expression) .addSamples(parts, x, assay) else parts
}

.altExpNames <- function(x) {
    if (is(x, "SingleCellExperiment")) SingleCellExperiment::altExpNames(x)
}

# Takes over what a Python function wrote into its AnnData object.
.update <- function(x, written) {
    for (key in names(written$metadata)) {
        metadata(x)[[key]] <- written$metadata[[key]]
    }
    for (column in names(written$rowData)) {
        rowData(x)[[column]] <- written$rowData[[column]]
    }
    x
}

.buildExperiment <- function(parts, assay = "X") {
    names(parts$assays)[names(parts$assays) == "X"] <- assay
    SummarizedExperiment(
        assays = parts$assays,
        rowData = .asDataFrame(parts$rowData, as.vector(parts$rownames)),
        colData = .asDataFrame(parts$colData, as.vector(parts$colnames)),
        metadata = parts$metadata
    )
}

.asDataFrame <- function(table, row.names = NULL) {
    DataFrame(table, row.names = row.names, check.names = FALSE)
}

# Positions become a mask. Python takes names, masks and column names itself.
.chooseGenes <- function(x, chosen, argument) {
    if (length(dim(chosen)) == 2 && ncol(chosen) == 1) {
        chosen <- as.data.frame(chosen)[[1]] # as read.table() gives a list
    }
    if (.isFile(chosen) && !chosen %in% c(rownames(x), names(rowData(x)))) {
        return(I(readRegulators(chosen)))
    }
    if (is.numeric(chosen) && any(chosen %in% rownames(x))) {
        .stop(
            "`", argument, "` has numbers that could be gene names or row ",
            "positions. Use as.character() for names, or a logical vector."
        )
    }
    .asMask(chosen, nrow(x), argument)
}

.chooseSamples <- function(x, chosen) {
    if (is.character(chosen) && length(chosen) > 1) {
        if (length(unknown <- setdiff(chosen, colnames(x)))) {
            .stop("There is no sample '", unknown[1], "'.")
        }
        chosen <- colnames(x) %in% chosen
    }
    .asMask(chosen, ncol(x), "samples")
}

.asMask <- function(chosen, count, argument) {
    if (is.numeric(chosen)) {
        if (!all(chosen %in% seq_len(count))) {
            .stop("Positions in `", argument, "` go from 1 to ", count, ".")
        }
        chosen <- seq_len(count) %in% chosen
    }
    if (is.logical(chosen)) I(as.vector(chosen) %in% TRUE) else chosen
}

.isFile <- function(path) {
    is.character(path) && length(path) == 1 && utils::file_test("-f", path)
}
