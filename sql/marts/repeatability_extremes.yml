description: >-
  One row for each of the three highest and three lowest ICCs of a cohort, task and category: Table
  4 of Stegmann 2020. The extremes of thousands are partly luck; choose features by
  repeatability.evidence_rank.
group: repeatability
columns:
  cohort:
  task:
  category:
  side: "`highest` or `lowest`."
  rank: 1 for the most extreme.
  feature_set:
  feature:
  icc: The agreement ICC.
  icc_low: Its lower 95% limit.
  icc_high: Its upper 95% limit.
  retest_kind:
tests:
  key: [cohort, task, category, side, rank]
