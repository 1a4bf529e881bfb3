# The mixed models of yardstick.py: Rscript yardstick.R FOLDER CORES. Prints the loop's seconds.
suppressMessages(library(lme4))
arguments <- commandArgs(TRUE)
folder <- arguments[1]
cores <- as.integer(arguments[2])

sessions <- read.csv(file.path(folder, "sessions.csv"), colClasses = "character")
path <- file.path(folder, "values.bin")
values <- matrix(readBin(path, "double", file.size(path) / 8), nrow = nrow(sessions))
control <- lmerControl(calc.derivs = FALSE, check.conv.singular = "ignore")

# A function that fits one response. Responses with the same gaps share a model through `refit`.
fitter <- function(design) {
  models <- new.env()
  function(y) {
    seen <- is.finite(y)
    if (sum(seen) < 3 || var(y[seen]) == 0) return(rep(NA_real_, 3))
    gaps <- paste(c("gaps", which(!seen)), collapse = " ")
    scale <- sd(y[seen])
    y <- (y[seen] - mean(y[seen])) / scale
    tryCatch({
      if (is.null(models[[gaps]])) {
        model <- models[[gaps]] <- lmer(
          y ~ 1 + (1 | participant) + (1 | occasion), cbind(design[seen, ], y), control = control
        )
      } else {
        model <- refit(models[[gaps]], y, control = control)
      }
      ratios <- setNames(model@theta, names(model@cnms))[c("participant", "occasion")]
      unname(c(ratios, 1) * sigma(model) * scale)^2
    }, error = function(error) rep(NA_real_, 3))
  }
}

fit_stratum <- function(rows) {
  fit <- fitter(sessions[rows, ])
  fits <- parallel::mclapply(seq_len(ncol(values)), function(feature) {
    y <- values[rows, feature]
    suppressWarnings(c(fit(y), if (all(y > 0, na.rm = TRUE)) fit(log(y))[3] else NA))
  }, mc.cores = cores)
  fits <- do.call(rbind, fits)
  colnames(fits) <- c("var_participant", "var_occasion", "var_residual", "log_var_residual")
  data.frame(
    cohort = sessions$cohort[rows[1]], task = sessions$task[rows[1]],
    feature = seq_len(ncol(values)), fits
  )
}

strata <- split(seq_len(nrow(sessions)), sessions[c("cohort", "task")], drop = TRUE)
time <- system.time(fits <- lapply(strata, fit_stratum))
write.csv(do.call(rbind, fits), file.path(folder, "fits.csv"), row.names = FALSE)
cat(time[["elapsed"]], "\n")
