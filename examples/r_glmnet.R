# Serves r_glmnet.py: each line of input names a folder of samples, and is answered once the results are in it.

suppressMessages(library(glmnet))

# The competitor itself: cross-validated glmnet, as a matrix with the intercepts and then a row for each variable.
compete <- function(X, y, weights, family, alpha, folds, rule) {
  if (family == "cox") y <- survival::Surv(y[, 1], y[, 2]) else if (family != "mgaussian") y <- drop(y)
  if (family %in% c("binomial", "multinomial")) y <- factor(y)
  fit <- cv.glmnet(X, y, weights, family = family, alpha = alpha, nfolds = folds, type.multinomial = "grouped")
  found <- coef(fit, s = rule)
  found <- as.matrix(if (is.list(found)) do.call(cbind, found) else found)
  list(coefficients = if (family == "cox") rbind(0, found) else found, lambda = fit[[rule]])
}

read_matrix <- function(folder, name, rows) {
  path <- file.path(folder, name)
  matrix(readBin(path, "double", file.size(path) / 8), rows)
}

serve <- function(folder) {
  job <- as.list(read.dcf(file.path(folder, "job"))[1, ])
  n <- as.integer(job$n)
  X <- read_matrix(folder, "X", n)
  y <- read_matrix(folder, "y", n)
  weights <- drop(read_matrix(folder, "weights", n))
  set.seed(as.integer(job$seed))
  start <- Sys.time()
  fit <- suppressWarnings(compete(X, y, weights, job$family, as.numeric(job$alpha), as.integer(job$folds), job$rule))
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  writeBin(c(seconds, fit$lambda, fit$coefficients), file.path(folder, "result"))
  "ok"
}

# R loads much of its code at first use, which is no part of a fit's time.
invisible(compete(matrix(rnorm(150), 30), cbind(rnorm(30)), rep(1, 30), "gaussian", 1, 3, "lambda.min"))

input <- file("stdin", "r")
while (length(folder <- readLines(input, 1))) {
  cat(gsub("\n", " ", tryCatch(serve(folder), error = conditionMessage)), "\n", sep = "")
  flush(stdout())
}
