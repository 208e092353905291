# Takes an experiment apart into plain R values, and builds one from them.
# The parts are those of agrn_bridge/_r/experiment.py.
local({
    plainMatrix <- function(x) {
        if (is(x, "DelayedArray") && DelayedArray::is_sparse(x)) {
            x <- as(x, "CsparseMatrix")
        }
        if (is(x, "SparseArray")) {
            x <- as(x, "CsparseMatrix")
        }
        if (is(x, "sparseMatrix")) {
            return(as(as(as(x, "dMatrix"), "generalMatrix"), "CsparseMatrix"))
        }
        if (length(dim(x)) == 2) as.matrix(x) else x
    }

    # Nested tables and matrices become several columns. Dates and lists become text.
    plainTable <- function(x) {
        columns <- lapply(seq_along(x), function(i) {
            column <- x[[i]]
            if (length(dim(column)) == 2) {
                inner <- plainTable(if (is(column, "DataFrame")) column else as.data.frame(as.matrix(column)))
                name <- if (length(inner) == 1) names(x)[i] else sprintf("%s.%s", names(x)[i], names(inner))
                return(setNames(as.list(inner), name))
            }
            if (is(column, "Rle")) {
                column <- S4Vectors::decode(column)
            }
            if (is(column, "list_OR_List") && !is(column, "XStringSet") && !is(column, "Ranges")) {
                column <- vapply(as.list(column), function(item) toString(as.character(item)), "")
            } else if (is.object(column) && !inherits(column, c("factor", "difftime", "AsIs"))) {
                column <- as.character(column)
            }
            setNames(list(column), names(x)[i])
        })
        list2DF(as.list(do.call(c, columns)), NROW(x))
    }

    plainValue <- function(x) {
        if (is(x, "DataFrame")) {
            return(structure(plainTable(x), row.names = if (is.null(rownames(x))) seq_len(nrow(x)) else rownames(x)))
        }
        if (inherits(x, c("Date", "POSIXt"))) {
            return(as.character(x))
        }
        if (is.list(x) && !is.object(x)) lapply(x, plainValue) else x
    }

    named <- function(x, prefix) {
        x <- as.list(x)
        given <- if (is.null(names(x))) character(length(x)) else names(x)
        setNames(x, make.unique(ifelse(nzchar(given), given, paste0(prefix, seq_along(x))) |> as.character()))
    }

    takeApart <- function(x) {
        parts <- list(dim = dim(x), rownames = rownames(x), colnames = colnames(x))
        parts[-1] <- lapply(parts[-1], function(names) if (!is.null(names)) I(as.vector(names)))
        if (!is(x, "SummarizedExperiment")) {
            return(c(parts, list(assays = list(X = plainMatrix(x)))))
        }
        assays <- named(SummarizedExperiment::assays(x, withDimnames = FALSE), "assay")
        parts$assays <- lapply(assays, plainMatrix)
        parts$rowData <- plainTable(SummarizedExperiment::rowData(x))
        parts$colData <- plainTable(SummarizedExperiment::colData(x))
        parts$metadata <- lapply(named(S4Vectors::metadata(x), "metadata"), plainValue)
        if (is(x, "SingleCellExperiment")) {
            dims <- as.list(SingleCellExperiment::reducedDims(x, withDimnames = FALSE))
            parts$reducedDims <- lapply(dims, function(d) if (is.data.frame(d)) d else plainMatrix(d))
            pairs <- function(all) lapply(as.list(all), plainMatrix)
            parts$colPairs <- pairs(SingleCellExperiment::colPairs(x, asSparse = TRUE))
            parts$rowPairs <- pairs(SingleCellExperiment::rowPairs(x, asSparse = TRUE))
            parts$altExps <- I(setdiff(SingleCellExperiment::altExpNames(x), "raw"))
            if ("raw" %in% SingleCellExperiment::altExpNames(x)) {
                parts$raw <- takeApart(SingleCellExperiment::altExp(x, "raw"))
            }
        }
        parts
    }

    build <- function(parts) {
        table <- function(columns, names) {
            S4Vectors::DataFrame(columns, row.names = as.vector(names), check.names = FALSE)
        }
        SingleCellExperiment::SingleCellExperiment(
            assays = parts$assays,
            rowData = table(parts$rowData, parts$rownames),
            colData = table(parts$colData, parts$colnames),
            metadata = parts$metadata,
            reducedDims = parts$reducedDims,
            colPairs = parts$colPairs,
            rowPairs = parts$rowPairs,
            altExps = if (is.null(parts$raw)) list() else list(raw = build(parts$raw))
        )
    }

    # An error comes back as its text, so that R does not print it as well.
    quietly <- function(f) {
        function(...) {
            tryCatch(list(suppressPackageStartupMessages(f(...))), error = conditionMessage)
        }
    }

    list2env(lapply(FUN = quietly, list(
        read = readRDS,
        save = function(x, path) saveRDS(x, path, compress = FALSE),
        take_apart = function(x) {
            if (isS4(x)) {
                loadNamespace(attr(class(x), "package"))
            }
            if (!is(x, "SummarizedExperiment") && (length(dim(x)) != 2 || is(x, "Seurat"))) {
                stop("expected a SummarizedExperiment or a matrix, not a ", class(x)[1], ".")
            }
            takeApart(x)
        },
        load = function() loadNamespace("SingleCellExperiment"),
        build = build
    )))
})
