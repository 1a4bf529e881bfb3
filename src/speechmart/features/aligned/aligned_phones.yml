description: One row per phone (speech sound) of the words in `aligned_words`.
columns:
  recording_id:
  position: {type: INTEGER, description: "Its place among the phones said, from 1."}
  label: {type: VARCHAR, description: "The phone that the dictionary gives, in ARPAbet, such as `AA` in spot."}
  start_s: {type: DOUBLE, description: "When it starts, in seconds from the start of the file."}
  end_s: {type: DOUBLE, description: When it ends.}
  word_position: {type: INTEGER, description: Its word's `position` in `aligned_words`.}
  precision_score: {type: DOUBLE, description: "How well it fits that phone, on the scale of `articulatory_precision`."}
