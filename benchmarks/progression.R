# Fits each feature of a CSV with lmerTest. Prints the CPU seconds a fit, then each slope and error.
suppressMessages(library(lmerTest))
table <- read.csv(commandArgs(TRUE)[1], colClasses = c(who = "factor"))
fit <- function(y) {
  rows <- data.frame(who = table$who, month = table$day / 30.4375, y)
  model <- suppressMessages(suppressWarnings(lmer(y ~ month + (month | who), rows)))
  coef(summary(model))["month", c("Estimate", "Std. Error")]
}
for (warm_up in 1:3) fit(table[[3]])
time <- system.time(found <- vapply(table[-(1:2)], fit, c(0, 0)))
cat(format(c((time[["user.self"]] + time[["sys.self"]]) / ncol(found), found), digits = 12), "\n")
