"""What each aligned measure means."""

from speechmart.features.base import Feature

_MEASURES = {
    "articulation": {
        "articulatory_precision": (
            "log ratio",
            "How well each sound fits the one intended: about 0 if clear, -5 if very unclear.",
        ),
        "vowel_precision": ("log ratio", "Articulatory precision of the vowels alone."),
        "consonant_precision": ("log ratio", "Articulatory precision of the consonants alone."),
        "words_said_pct": (
            "%",
            "Share of the prompt's words that were attempted, however clearly.",
        ),
        "repeated_word_count": ("count", "Words that were said again."),
    },
    "temporal": {
        "timing_alignment_pct": ("%", "Overlap in timing with a typical reading of the prompt."),
        "duration_ratio": ("ratio", "Time in the words over a typical reader's; higher is slower."),
        "vowel_mean_s": ("s", "Mean length of a vowel."),
        "consonant_mean_s": ("s", "Mean length of a consonant."),
        "vowel_time_pct": ("%", "Share of the time in words that is spent in vowels."),
        "vowel_npvi": ("0-200", "Contrast in length of neighbouring vowels; low is even stress."),
        "within_phrase_pause_count": ("count", "Pauses of 0.2 s or more away from punctuation."),
        "within_phrase_pause_pct": ("%", "Share of the reading spent in those pauses."),
        "between_phrase_pause_mean_s": ("s", "Mean length of the gap at punctuation."),
    },
    "formants": {
        "vowel_dispersion_bark": ("Bark", "Mean distance of the vowels from their F1-F2 centre."),
        "vowel_f1_sd_hz": ("Hz", "SD of F1 among the vowels; lower with less jaw movement."),
        "vowel_f2_sd_hz": ("Hz", "SD of F2 among the vowels; lower with less tongue movement."),
    },
}
CATALOG = tuple(
    Feature(name, category, *details)
    for category, measures in _MEASURES.items()
    for name, details in measures.items()
)
