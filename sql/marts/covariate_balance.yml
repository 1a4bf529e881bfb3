description: "One row per compared level and covariate: whether the groups are alike in it."
group: endpoints
columns:
  variable: {type: VARCHAR, description: The participant column that is compared.}
  level: {type: VARCHAR, description: One of its levels.}
  reference: {type: VARCHAR, description: The level that it is compared with.}
  covariate: {type: VARCHAR, description: "Age, sex, or another column that the study adjusts for."}
  standardised_difference:
    type: DOUBLE
    description: "Cohen's d, or Cohen's h for the category whose share differs most."
  p: {type: DOUBLE, description: "The p-value of a t test, or of Pearson's test for categories."}
  is_imbalanced:
    type: BOOLEAN
    description: Whether p is below 0.05 and the difference is at least 0.5.
  is_adjusted: {type: BOOLEAN, description: Whether the comparisons are adjusted for it.}
  summary: {type: VARCHAR, description: "The two groups' values, in words."}
tests:
  key: [variable, level, covariate]
