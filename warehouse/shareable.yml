# The tables and columns that `export --deidentify` may write. Whatever is not listed stays behind.
#
# List a text column only if speechmart chooses its words, or if deidentify.py rewrites it: it does
# so to participant_id, session_id, recording_id, cohort, task, item, take, age, sex and day.
# NUMBERS stands for every numeric and true-or-false column. It suits only tables of results over
# many people.

participants: participant_id cohort age sex
sessions: participant_id session_id day occasion
tasks: task kind vowel
recordings: >-
  recording_id participant_id session_id task item take status duration_s sample_rate_hz
  clipped_pct level_dbfs snr_db speech_pct bandwidth_hz
recording_features: recording_id feature_set
feature_catalog: feature_set feature modality category unit description reference
features: >-
  recording_id participant_id session_id cohort task item take feature_set feature value null_reason
session_features: participant_id session_id cohort task feature_set feature value
assessments: participant_id session_id measure value gap_days
vowel_space: >-
  participant_id session_id cohort area_hz2 centralisation_ratio i_f1_hz i_f2_hz a_f1_hz a_f2_hz
  u_f1_hz u_f2_hz
retest_sessions: >-
  participant_id session_id cohort task visit elapsed_days is_used is_baseline is_follow_up
  retest_kind

repeatability: >-
  cohort task feature_set feature status zero_variance grade grade_range scale retest_kind NUMBERS
repeatability_within: >-
  cohort task feature_set feature level status grade grade_range retest_kind NUMBERS
repeatability_by_task: task statistic retest_kinds NUMBERS
repeatability_shares: cohort task retest_kind NUMBERS
take_components: cohort task feature_set feature retest_kind NUMBERS
progression: cohort task feature_set feature scale status NUMBERS
slope_differences: variable level reference task feature_set feature scale status NUMBERS
group_differences: variable level reference task feature_set feature scale status NUMBERS
score_associations: cohort measure task feature_set feature scale status NUMBERS
important_changes: cohort anchor task feature_set feature scale status NUMBERS
endpoints: cohort task feature_set feature scale finding error_source measure NUMBERS
endpoint_designs: cohort task NUMBERS
composites: cohort task status NUMBERS
composite_weights: cohort task feature_set feature scale NUMBERS
model_scores: model inputs protocol level metric NUMBERS
release: speechmart_version format_version
