# The slopes of yardstick.py: Rscript yardstick_slopes.R FOLDER CORES. Prints the loop's seconds.
suppressMessages(library(lmerTest))
arguments <- commandArgs(TRUE)
folder <- arguments[1]
cores <- as.integer(arguments[2])

sessions <- read.csv(file.path(folder, "sessions.csv"), colClasses = "character")
sessions$month <- as.numeric(sessions$month)
path <- file.path(folder, "values.bin")
values <- matrix(readBin(path, "double", file.size(path) / 8), nrow = nrow(sessions))
control <- lmerControl(calc.derivs = FALSE, check.conv.singular = "ignore")

# The estimate, standard error and p-value of a model's last term.
last_term <- function(formula, rows, feature) {
  y <- values[rows, feature]
  scale <- sd(y, na.rm = TRUE)
  tryCatch({
    data <- cbind(sessions[rows, ], y = (y - mean(y, na.rm = TRUE)) / scale)
    environment(formula) <- environment()
    terms <- coef(summary(lmer(formula, data, control = control)))
    unname(terms[nrow(terms), c(1, 2, 5)]) * c(scale, scale, 1)
  }, error = function(error) rep(NA_real_, 3))
}

fit_all <- function(rows, formula, cohort = sessions$cohort[rows[1]]) {
  fits <- parallel::mclapply(seq_len(ncol(values)), function(feature) {
    suppressMessages(suppressWarnings(last_term(formula, rows, feature)))
  }, mc.cores = cores)
  fits <- do.call(rbind, fits)
  colnames(fits) <- c("slope", "se", "p")
  data.frame(cohort, task = sessions$task[rows[1]], feature = seq_len(ncol(values)), fits)
}

rows <- seq_len(nrow(sessions))
for (warm_up in 1:3) suppressMessages(suppressWarnings(last_term(y ~ month + (month | participant), rows, 1)))
time <- system.time(fits <- c(
  lapply(split(rows, sessions[c("cohort", "task")], drop = TRUE), fit_all, y ~ month + (month | participant)),
  lapply(split(rows, sessions$task), fit_all, y ~ month * cohort + (month | participant), "difference")
))
write.csv(do.call(rbind, fits), file.path(folder, "fits.csv"), row.names = FALSE)
cat(time[["elapsed"]], "\n")
