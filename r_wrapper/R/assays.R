# Choosing an assay and sending it. Column-major genes x samples is row-major
# samples x genes, so nothing is ever transposed.

.assayNames <- function(x) {
    positions <- seq_along(assays(x, withDimnames = FALSE))
    given <- as.character(assayNames(x))[positions]
    ifelse(is.na(given) | given == "", paste0("assay", positions), given)
}

.chooseAssay <- function(x, assay.type) {
    known <- .assayNames(x)
    if (!length(known)) {
        .stop("The object has no assay.")
    }
    chosen <- if (is.null(assay.type)) {
        intersect(c("logcounts", "X", if (length(known) == 1) known), known)[1]
    } else if (is.numeric(assay.type)) {
        known[match(assay.type, seq_along(known))]
    } else {
        assay.type
    }
    if (length(chosen) != 1 || !chosen %in% known) {
        .stop(
            "There is no assay '",
            toString(if (is.null(assay.type)) "logcounts" else assay.type),
            "'. Set `assay.type` to one of: ", toString(sQuote(known, FALSE)),
            "."
        )
    }
    chosen
}

.packAssay <- function(x, name) {
    values <- assay(x, match(name, .assayNames(x)), withDimnames = FALSE)
    if (is.data.frame(values) || is(values, "denseMatrix")) {
        values <- as.matrix(values)
    }
    if (length(dim(values)) != 2) {
        .stop("The assay '", name, "' is not a matrix.")
    }
    if (is(values, "sparseMatrix")) {
        return(.packColumns(dim(values), 1, function(i) values))
    }
    if (!DelayedArray::type(values) %in% c("logical", "integer", "double")) {
        .stop(
            "Expression values must be numbers, but their type is ",
            DelayedArray::type(values), ". Gene names go in the row names."
        )
    }
    if (is.matrix(values)) {
        return(.asPacked(values))
    }
    values <- DelayedArray::DelayedArray(values)
    grid <- DelayedArray::colAutoGrid(values)
    .packColumns(dim(values), length(grid), function(i) {
        DelayedArray::read_block(values, grid[[i]], as.sparse = NA)
    })
}

# Sends blocks of columns as one dgCMatrix, which exists only in Python.
.packColumns <- function(dim, count, readBlock) {
    values <- .python()$Stream()
    rows <- .python()$Stream()
    lengths <- vector("list", count)
    for (i in seq_len(count)) {
        block <- readBlock(i)
        if (!is(block, "Matrix")) {
            block <- as(block, "CsparseMatrix")
        }
        # Symmetric and triangular storage leaves entries out of the slots.
        block <- as(as(as(block, "dMatrix"), "generalMatrix"), "CsparseMatrix")
        .stream(slot(block, "x"), values)
        .stream(slot(block, "i"), rows)
        lengths[[i]] <- diff(slot(block, "p"))
    }
    .packed("S4", NULL, list(
        class = "dgCMatrix", Dim = dim,
        x = .packed("double", values), i = .packed("integer", rows),
        p = cumsum(c(0, unlist(lengths)))
    ))
}
