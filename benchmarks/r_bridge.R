# The R half of r_bridge.py. Prints a name and a figure on each line.
folder <- commandArgs(TRUE)[1]
repeats <- as.integer(commandArgs(TRUE)[2])

report <- function(name, figure) cat(name, format(figure, digits = 15), "\n")
seconds <- function(call, repeats = 1) {
    min(replicate(repeats, system.time(suppressMessages(call()))[["elapsed"]]))
}
status <- function(field) {
    line <- grep(field, readLines("/proc/self/status"), value = TRUE)
    as.double(gsub("\\D", "", line)) * 1024 / 1e6
}
numbers <- function(name, type, size) {
    path <- file.path(folder, name)
    readBin(path, type, file.size(path) / size)
}

report("attach", seconds(function() library(agrnBridge, lib.loc = folder)))
report("start", seconds(function() {
    networkMethods()
    simulateExpression(10, 5)
}))

genes <- readLines(file.path(folder, "genes"))
regulators <- readLines(file.path(folder, "regulators"))
starts <- numbers("indptr", "integer", 4)
counts <- new(
    "dgCMatrix",
    x = numbers("data", "double", 8), i = numbers("indices", "integer", 4), p = starts,
    Dim = c(length(genes), length(starts) - 1L), Dimnames = list(genes, NULL)
)
se <- SummarizedExperiment(list(counts = counts))
infer <- function(x) inferNetwork(x, regulators = regulators, n_jobs = 1)
invisible(suppressMessages(infer(se[1:300, 1:500]))) # loads the kernels

invisible(gc())
cat("5", file = "/proc/self/clear_refs") # resets the peak
before <- status("VmRSS")
se <- suppressMessages(infer(se))
report("memory", status("VmHWM") - before)
report("infer", seconds(function() infer(se), repeats))
report("weight", sum(getEdges(se)$weight))

large <- suppressMessages(inferNetwork(simulateExpression(30, 5001, 1000), "pearson"))
report("edges", seconds(function() getEdges(large), 2))
report("top", seconds(function() getEdges(large, top_per_target = 10), 2))
report("weights", seconds(function() getWeightMatrix(large), 2))
