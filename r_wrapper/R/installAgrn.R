#' Set up the Python side
#'
#' Installs the Python package agrn-bridge into a virtual environment, which
#' reticulate finds from then on. Nothing is installed unless you call this.
#'
#' To use a Python of your own, install agrn-bridge there and set the
#' environment variable `RETICULATE_PYTHON` to it before R first uses Python.
#' That setting always wins.
#'
#' @param source The path of a copy of the project or of its wheel, or the URL
#'   of its git repository. A package of that name on PyPI is not this project.
#' @param python A Python of version 3.11 or later, built with a shared library.
#'   By default `python3` on the search path.
#' @param envname The environment's name or folder. reticulate finds only the
#'   default by itself.
#'
#' @return The path of the environment's Python, invisibly.
#' @examples
#' if (interactive()) {
#'     installAgrn(readline("Path or git URL of agrn-bridge: "))
#' }
#' @export
installAgrn <- function(source, python = NULL, envname = "r-agrn_bridge") {
    requirement <- .requirement(source)
    installed <- path.expand(reticulate::virtualenv_python(envname))
    if (!file.exists(installed)) {
        # virtualenv_create() refuses a Python that is itself in an environment.
        folder <- dirname(dirname(installed))
        if (system2(.basePython(python), c("-m venv", shQuote(folder))) != 0) {
            .stop("Python's venv module could not make ", folder, ".")
        }
    }
    install <- c("-m pip install", shQuote(requirement))
    if (system2(installed, install, env = .ownLibraries(installed)) != 0) {
        .stop("pip could not install ", requirement, ". Its output says why.")
    }
    if (nzchar(Sys.getenv("RETICULATE_PYTHON"))) {
        message("RETICULATE_PYTHON is set. Unset it to use ", installed, ".")
    } else if (reticulate::py_available()) {
        message("Python is already running. Restart R to use ", installed, ".")
    }
    invisible(installed)
}

.requirement <- function(source) {
    if (!is.character(source) || length(source) != 1) {
        .stop("`source` must be one path or git URL.")
    }
    if (file.exists(source)) {
        return(normalizePath(source))
    }
    url <- sub("^(git@[^:/]+):", "ssh://\\1/", sub("^git\\+", "", source))
    if (!grepl("^(https?|ssh|git|file)://", url)) {
        .stop(
            "'", source, "' is neither a path that exists nor a git URL. ",
            "agrn-bridge is not on PyPI, so its name alone will not do."
        )
    }
    paste0("git+", url)
}

.basePython <- function(python) {
    asked <- if (is.null(python)) c("python3", "python") else python
    found <- Filter(nzchar, Sys.which(path.expand(asked)))
    test <- shQuote("import sys; sys.exit(sys.version_info < (3, 11))")
    if (!length(found) || system2(found[1], c("-c", test)) != 0) {
        .stop(
            "'", c(found, asked)[1], "' is not Python 3.11 or later. ",
            "Name one with `python`."
        )
    }
    unname(found[1])
}

# R puts the system's libraries first. With the system's libpython in place of
# its own, a Python from pyenv has no HTTPS.
.ownLibraries <- function(python) {
    if (.Platform$OS.type != "unix") {
        return(character())
    }
    own <- file.path(dirname(dirname(normalizePath(python))), "lib")
    folders <- Filter(nzchar, c(own, Sys.getenv("LD_LIBRARY_PATH")))
    paste0("LD_LIBRARY_PATH=", shQuote(paste(folders, collapse = ":")))
}
