library(testthat)
library(agrnBridge)

test_check("agrnBridge")
