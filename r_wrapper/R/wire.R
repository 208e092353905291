# R values as lists and bytes, which every version of reticulate carries
# unchanged. Its own conversion loses missing values and factor levels.
# A value is list(type, data, attribute names, attribute values).
# The Python half is agrn_bridge/_r/wire.py.

.blockLength <- function() getOption("agrnBridge.block", 2^19)

.packed <- function(type, data, attributes = list()) {
    structure(
        list(
            type, data, as.list(names(attributes)),
            lapply(unname(attributes), .pack)
        ),
        class = "agrnPacked"
    )
}

.pack <- function(x) {
    unclass(.asPacked(x))
}

.asPacked <- function(x) {
    if (inherits(x, "agrnPacked")) {
        return(x)
    }
    if (inherits(x, "python.builtin.object")) {
        return(.packed("python", x))
    }
    if (is.data.frame(x) || is(x, "DataFrame")) {
        x <- .plainTable(x)
    }
    data <- switch(typeof(x),
        "NULL" = NULL,
        logical = ,
        integer = ,
        double = if (is.array(x)) .stream(x) else .bytes(x),
        character = list(.bytes(enc2utf8(x)), .bytes(which(is.na(x)))),
        list = lapply(unname(unclass(x)), .pack),
        .stop("Cannot pass a value of class '", class(x)[1], "' to Python.")
    )
    kept <- intersect(
        c("names", "dim", "levels", "class", "whole"), names(attributes(x))
    )
    .packed(typeof(x), data, attributes(x)[kept])
}

# The columns that hold one number, text or category for each row.
.plainTable <- function(table) {
    columns <- lapply(as.list(table), function(column) {
        if (is(column, "Rle")) {
            column <- S4Vectors::decode(column)
        }
        if (is.factor(column)) {
            column
        } else if (is.atomic(column) && length(column) == nrow(table)) {
            # A date becomes a number, and the result of scale() a vector.
            if (is.double(column)) as.double(column) else as.vector(column)
        }
    })
    plain <- vapply(columns, typeof, "") %in%
        c("logical", "integer", "double", "character")
    list2DF(columns[plain & !duplicated(names(columns))], nrow(table))
}

.bytes <- function(x) {
    attributes(x) <- NULL
    writeBin(x, raw(), endian = "little", useBytes = TRUE)
}

# Appends a vector to a buffer in Python, a block at a time.
.stream <- function(x, stream = .python()$Stream()) {
    size <- max(.blockLength(), ceiling(length(x) / 64))
    for (start in seq(1, by = size, length.out = ceiling(length(x) / size))) {
        # Left to itself, R lets spent blocks pile up to more than the vector.
        if (start > 1) {
            gc(full = FALSE)
        }
        end <- min(start + size - 1, length(x))
        stream$add(.bytes(.subset(x, seq.int(start, end))))
    }
    stream
}

.unpack <- function(packed) {
    data <- packed[[2]]
    attributes <- lapply(packed[[4]], .unpack)
    names(attributes) <- unlist(packed[[3]])
    if (packed[[1]] == "S4") {
        names(attributes)[names(attributes) == "class"] <- "Class"
        return(do.call(new, attributes))
    }
    x <- switch(packed[[1]],
        "NULL" = NULL,
        character = .text(data[[1]], .numbers(data[[2]], "integer")),
        list = lapply(data, .unpack),
        .numbers(data, packed[[1]])
    )
    attributes(x) <- attributes
    x
}

.numbers <- function(bytes, type) {
    count <- length(bytes) / if (type == "double") 8 else 4
    readBin(bytes, type, count, endian = "little")
}

.text <- function(bytes, missing) {
    text <- readBin(bytes, "character", sum(bytes == 0))
    Encoding(text) <- "UTF-8"
    text[missing] <- NA
    text
}
