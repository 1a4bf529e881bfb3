description: >-
  One row per feature of a learned composite, which is the sum of weight × (value − centre). It
  starts near 0, and rose by about 1 a month where it was learned.
group: endpoints
columns:
  cohort:
  task:
  feature_set:
  feature:
  scale:
    type: VARCHAR
    description: "`raw`, or `log` for the natural logarithm: the scale of every amount in the row."
  centre: {type: DOUBLE, description: The feature's mean at the start.}
  weight: {type: DOUBLE, description: Its weight.}
  share: {type: DOUBLE, description: Its share of the composite's rise.}
tests:
  key: [cohort, task, feature_set, feature]
