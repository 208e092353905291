# Starting Python, and calling it so that it behaves as R does.

.state <- new.env()

.stop <- function(...) {
    condition <- errorCondition(paste0(...), class = "agrnError")
    stop(condition)
}

.python <- function() {
    if (is.null(.state$calls)) {
        .state$calls <- .importPython()
        old <- utils::packageVersion("reticulate") == "1.28"
        if (old && .Platform$OS.type == "unix") {
            .state$calls$mend_interrupts()
        }
    }
    .state$calls
}

.importPython <- function() {
    # Importing by this name lets reticulate find the r-agrn_bridge environment.
    package <- tryCatch(
        import("agrn_bridge", convert = FALSE),
        error = function(error) {
            .badPython("cannot import agrn_bridge", conditionMessage(error))
        }
    )
    found <- py_to_r(package$`__version__`)
    wanted <- as.character(utils::packageVersion("agrnBridge"))
    series <- sub("^(\\d+\\.\\d+).*", "\\1", c(found, wanted))
    if (series[1] != series[2]) {
        .badPython(
            paste("has agrn-bridge", found),
            paste0("agrnBridge ", wanted, " needs version ", series[2], ".x.")
        )
    }
    tryCatch(
        import("agrn_bridge._r.calls", convert = FALSE),
        error = function(error) {
            .badPython("cannot load agrn_bridge", conditionMessage(error))
        }
    )
}

.badPython <- function(problem, detail) {
    interpreter <- if (reticulate::py_available()) {
        reticulate::py_config()$python
    } else {
        Sys.getenv("RETICULATE_PYTHON", "the one that reticulate chose")
    }
    .stop(
        "The Python in use, ", interpreter, ", ", problem, ". ",
        trimws(detail), "\n",
        "Either set RETICULATE_PYTHON to a Python that has agrn-bridge, or ",
        "unset it and run installAgrn(\"path/to/agrn-bridge\"). Then restart ",
        "R. Python 3.12 and later need a recent reticulate, such as 1.41."
    )
}

# Calls a function of the Python package, such as "tl.infer".
.call <- function(name, positional = list(), named = list()) {
    if (length(named) && (is.null(names(named)) || "" %in% names(named))) {
        .stop("Further arguments must be given by name.")
    }
    # R says "no limit" with Inf, and Python with None.
    limits <- names(named) %in% c("max_edges", "top", "top_per_target")
    named[limits & vapply(named, identical, NA, Inf)] <- list(NULL)
    calls <- .python()
    arguments <- .pack(list(positional, named))
    outcome <- .unpack(py_to_r(calls$call(name, arguments, .say)))
    if (!is.null(outcome$interrupted)) {
        rlang::interrupt()
    }
    for (text in unlist(outcome$warnings)) {
        warning(.inR(text), call. = FALSE)
    }
    if (!is.null(outcome$abandoned)) {
        message(.inR(outcome$abandoned))
        .stop("The call was stopped.")
    }
    if (!is.null(outcome$error)) {
        .stop(.inR(outcome$error))
    }
    outcome$value
}

# A handler such as tryCatch(message = ) jumps out of message(), and a jump
# across Python's stack corrupts it. So the jump is cancelled here, Python
# unwinds, and .call() gives the message again.
.say <- function(line) {
    delivered <- FALSE
    on.exit(return(delivered))
    suspendInterrupts(message(.inR(py_to_r(line))))
    delivered <- TRUE
}

# Leaves out the arguments that were not given, so that Python's defaults apply.
.given <- function(...) {
    Filter(Negate(is.null), list(...))
}
