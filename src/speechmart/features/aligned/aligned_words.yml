description: One row per word of a prompt that was said. A repeated word has a row for each time, and a skipped word has none.
columns:
  recording_id:
  position: {type: INTEGER, description: "Its place among the words said, from 1."}
  label: {type: VARCHAR, description: "The word, as the prompt writes it."}
  start_s: {type: DOUBLE, description: "When it starts, in seconds from the start of the file."}
  end_s: {type: DOUBLE, description: When it ends.}
  prompt_position: {type: INTEGER, description: "Its place in the prompt, from 1."}
