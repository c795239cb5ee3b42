# The R half of designs_competing.py.
#   Rscript designs_competing.R cohorts FOLDER   writes each cohort, with status 0 censored, 1 the event, 2 another cause
#   Rscript designs_competing.R fit STEM...      reads STEM.train.csv, .test.csv and .times.csv; writes the incidences
suppressMessages({library(survival); library(riskRegression)})
arguments <- commandArgs(trailingOnly = TRUE)

write_cohorts <- function(folder) {
  write <- function(name, table, time, event, other, columns) {
    status <- ifelse(event, 1, ifelse(other, 2, 0))
    write.csv(cbind(time, status, table[columns]), file.path(folder, paste0(name, ".csv")), row.names = FALSE)
  }
  data(Melanoma, Paquid, package = "riskRegression")
  data(bmt, package = "timereg")
  with(mgus2, write("mgus2", mgus2, ptime, pstat == 1, death == 1, c("age", "sex", "hgb", "creat", "mspike")))
  with(pbc, write("pbc", pbc, time, status == 2, status == 1, names(pbc)[-(1:3)]))
  with(Melanoma, write("Melanoma", Melanoma, time, status == 1, status == 2,
                       c("age", "sex", "thick", "ulcer", "epicel", "ici", "invasion")))
  with(transplant, write("transplant", transplant, futime, event == "ltx", event != "censored",
                         c("age", "sex", "abo", "year")))
  with(Paquid, write("Paquid", Paquid, time, status == 1, status == 2, c("DSST", "MMSE")))
  with(bmt, write("bmt", bmt, time, cause == 1, cause == 2, c("platelet", "age", "tcell")))
  with(rotterdam, write("rotterdam", rotterdam, ifelse(recur == 1, rtime, dtime), recur == 1, death == 1,
                        c("age", "meno", "size", "grade", "nodes", "pgr", "er", "hormon", "chemo")))
}

fit_peers <- function(stem) {
  read <- function(part) read.csv(paste0(stem, ".", part, ".csv"))
  write <- function(name, risks) write.csv(risks, paste0(stem, ".", name, ".csv"), row.names = FALSE)
  train <- read("train"); test <- read("test"); times <- read("times")[[1]]
  expanded <- finegray(Surv(time, factor(status, 0:2)) ~ ., train, etype = "1")
  fine_gray <- coxph(reformulate(names(test), "Surv(fgstart, fgstop, fgstatus)"), expanded, weights = fgwt,
                     robust = FALSE)
  write("Fine-Gray", 1 - t(summary(survfit(fine_gray, test, se.fit = FALSE), times = times, extend = TRUE)$surv))
  causes <- CSC(reformulate(names(test), "Hist(time, status)"), train)
  write("Cox", predictRisk(causes, test, times, cause = 1, product.limit = FALSE, truncate = TRUE))
}

if (arguments[1] == "cohorts") write_cohorts(arguments[2]) else for (stem in arguments[-1]) fit_peers(stem)
