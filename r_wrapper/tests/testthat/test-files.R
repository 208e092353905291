test_that("tables as R writes them give the same matrix", {
    values <- round(planted() * 8) / 8
    path <- withr::local_tempfile(fileext = ".csv")
    for (write in list(write.csv, write.csv2, write.table)) {
        write(values, path)
        se <- quietly(readExpression(path, regulators = c("g1", "g3")))
        expect_identical(assay(se), values)
    }
    notes <- withr::local_tempfile(fileext = ".csv")
    write.csv(data.frame(sample = colnames(values), dose = 1:60 / 2)[60:1, ],
        notes, row.names = FALSE)
    se <- quietly(readExpression(path, genes_in = "rows", annotations = notes))
    expect_identical(se$dose, 1:60 / 2)
    expect_identical(quietly(readAnnotations(notes))["s3", "dose"], 1.5)
    expect_refusal(readExpression("absent.csv"), "absent.csv")
    expect_refusal(readExpression("cells.rds"), "readRDS")
})

test_that("an h5ad file stays sparse, with its network", {
    path <- withr::local_tempfile(fileext = ".h5ad")
    python(
        "adata = agrn.datasets.simulate(80, 10, counts=True)",
        "agrn.tl.infer(adata, normalize=False)",
        sprintf("adata.write_h5ad(r'%s')", path)
    )
    se <- quietly(readExpression(path))
    expect_s4_class(assay(se), "dgCMatrix")
    expect_identical(getEdges(se), getEdges(infer(se, normalize = FALSE)))
    expect_true("fdr" %in% names(getEdges(quietly(addSignificance(se)))))
})

test_that("written edges are read back exactly", {
    values <- planted()
    rownames(values)[1:2] <- c("NA", "a\"b&<c>")
    fit <- infer(values, "pearson", regulators = c("NA", "g3"))
    for (ending in c(".tsv", ".csv.gz", ".graphml")) {
        path <- writeEdges(fit, withr::local_tempfile(fileext = ending))
        expect_equal(
            readEdges(path)[1:3], getEdges(fit)[1:3], tolerance = 1e-6
        )
    }
    whole <- writeEdges(fit, withr::local_tempfile(), "pyscenic")
    table <- writeEdges(getEdges(fit), withr::local_tempfile(), "pyscenic")
    expect_identical(readLines(table), readLines(whole))
    expect_named(read.delim(whole), c("TF", "target", "importance"))
    expect_identical(readGold(whole)$source, getEdges(fit)$source)
    expect_refusal(writeEdges(fit, file.path(tempfile(), "x")), "Cannot write")
})

test_that("a public data set arrives ready to score", {
    # The loader's own tests cover the download, so this one stands in for it.
    python(
        "from unittest import mock",
        "def stand_in(network, *, size, experiments):",
        "    return agrn.datasets.simulate(50, size, rng=network)",
        "patch = mock.patch.object(agrn.datasets, 'dream4', stand_in)",
        "patch.start()"
    )
    withr::defer(python("patch.stop()"))
    se <- loadDream4(2, size = 10)
    expect_identical(assay(se), assay(simulateExpression(50, 10, rng = 2)))
    expect_gt(evaluateNetwork(infer(se), protocol = "dream4")$auroc, 0.5)
})

test_that("results cross to Python and back through .rds files", {
    interpreter <- reticulate::py_config()$python
    run <- function(...) {
        system2(interpreter, c("-c", shQuote(paste(..., sep = "; "))))
    }
    skip_if(
        python(
            "import importlib.util",
            "out = str(importlib.util.find_spec('rpy2'))"
        ) == "None",
        "rpy2 is not installed"
    )
    withr::local_dir(withr::local_tempdir())
    se <- simulateExpression(100, 10, n_batches = 2)
    assay(se, "squared") <- assay(se)^2
    se <- infer(se, covariates = "batch")
    se <- infer(se, assay.type = "squared", key_added = "squared")
    saveRDS(se, "in.rds")
    expect_identical(0L, run(
        "import logging, agrn_bridge as agrn",
        "logging.disable()",
        "adata = agrn.io.from_r('in.rds')",
        "agrn.tl.significance(adata)",
        "agrn.tl.significance(adata, key='squared')",
        "adata.raw = adata",
        "adata = adata[:, :6].copy()",
        "agrn.tl.infer(adata, use_raw=True, key_added='raw')",
        "agrn.io.to_r(adata, 'out.rds')"
    ))
    loadNamespace("SingleCellExperiment")
    back <- readRDS("out.rds")
    expect_identical(assays(back), assays(se[1:6, ]))
    expect_identical(colData(back), colData(se))
    for (key in c("agrn", "squared")) {
        expect_identical(
            metadata(back)[[key]]$edges,
            metadata(quietly(addSignificance(se, key)))[[key]]$edges
        )
    }
    back <- quietly(addSignificance(back, "raw"))
    expect_no_warning(raw <- getEdges(back, "raw"))
    expect_true(any(!raw$target %in% rownames(back)))
})
