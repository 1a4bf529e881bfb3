"""What each clinical measure means, and where it is defined."""

from speechmart.features.base import Feature

PRAAT = "Boersma and Weenink, Praat manual: Voice"
CPPS = "Hillenbrand and Houde 1996, J Speech Hear Res 39:311"
HNR = "Boersma 1993, Proc Inst Phonetic Sciences Amsterdam 17:97"
MAXIMUM = "Kent, Kent and Rosenbek 1987, J Speech Hear Disord 52:367"
PPE = "Little et al. 2009, IEEE Trans Biomed Eng 56:1015"
TREMOR = "Brückl 2012, Proc Interspeech"
FORMANTS = "Gowda et al. 2020, IEEE/ACM Trans Audio Speech Lang Process 28:1901"
STABILITY = (
    "Robb, Blomgren and Chen 1998, "
    "Formant frequency fluctuation in stuttering and nonstuttering adults"
)
DECAY = "Rosen, Kent and Duffy 2005, Folia Phoniatr Logop 57:28"
GEMAPS = "Eyben et al. 2016, IEEE Trans Affect Comput 7:190"
PROSODY = "Rusz et al. 2011, J Acoust Soc Am 129:350"
NUCLEI = "de Jong and Wempe 2009, Behav Res Methods 41:385"
PAUSES = "Green, Beukelman and Ball 2004, J Med Speech Lang Pathol 12:149"
RATES = "Yunusova et al. 2016, PLoS One 11:e0147573"
DDK = "Wang et al. 2009, Folia Phoniatr Logop 61:1"
PACE = "Skodda, Flasskamp and Schlegel 2010, J Neural Transm 117:605"

# Name: unit, meaning, reference; by category.
_MEASURES = {
    "voice quality": {
        "cpps_db": ("dB", "Smoothed cepstral peak prominence; lower is more dysphonic.", CPPS),
        "hnr_db": ("dB", "Harmonics-to-noise ratio; lower is hoarser.", HNR),
        "jitter_pct": ("%", "Change in period from one cycle to the next.", PRAAT),
        "shimmer_pct": ("%", "Change in amplitude from one cycle to the next.", PRAAT),
    },
    "pitch": {
        "f0_mean_hz": ("Hz", "Mean pitch (geometric).", GEMAPS),
        "f0_mean_st": ("semitones", "Mean pitch above 27.5 Hz.", GEMAPS),
        "f0_sd_st": ("semitones", "SD of pitch: unsteady if high, monotone if low.", PROSODY),
        "pitch_period_entropy": ("0-1", "How unpredictable the pitch is.", PPE),
    },
    "tremor": {
        "frequency_tremor_rate_hz": ("Hz", "The rate of a pitch tremor, if there is one.", TREMOR),
        "frequency_tremor_depth_pct": ("%", "How far the pitch wavers either way.", TREMOR),
        "amplitude_tremor_rate_hz": ("Hz", "The rate of a level tremor, if there is one.", TREMOR),
        "amplitude_tremor_depth_pct": ("%", "How far the amplitude wavers either way.", TREMOR),
    },
    "energy": {
        "intensity_decay_db_per_s": ("dB/s", "How fast the vowel fades.", DECAY),
        "intensity_sd_db": ("dB", "SD of the level within phrases; low is monoloud.", PROSODY),
        "ddk_intensity_sd_db": ("dB", "SD of the syllables' peak levels.", DDK),
    },
    "formants": {
        "f1_hz": ("Hz", "First formant; higher with an open jaw.", FORMANTS),
        "f2_hz": ("Hz", "Second formant; higher with the tongue forward.", FORMANTS),
        "f1_fluctuation_pct": ("%", "Typical change in F1 over 0.1 s.", STABILITY),
        "f2_fluctuation_pct": ("%", "Typical change in F2 over 0.1 s.", STABILITY),
    },
    "temporal": {
        "phonation_time_s": ("s", "Length of the longest unbroken vowel.", MAXIMUM),
        "speaking_time_s": ("s", "From the start of speech to its end, with pauses.", PAUSES),
        "articulation_time_s": ("s", "Speaking time without the pauses.", PAUSES),
        "syllable_count": (
            "count",
            "Syllables of the words found, or else peaks of level.",
            NUCLEI,
        ),
        "speech_rate_per_s": ("syllables/s", "Syllables over speaking time.", NUCLEI),
        "articulation_rate_per_s": ("syllables/s", "Syllables over articulation time.", NUCLEI),
        "words_per_minute": ("words/min", "Transcript or prompt words over speaking time.", RATES),
        "pause_count": ("count", "Silences of 0.2 s or more within the speech.", RATES),
        "pauses_per_minute": ("pauses/min", "Pauses over speaking time.", RATES),
        "pause_time_pct": ("%", "Share of speaking time spent in pauses.", PAUSES),
        "pause_mean_s": ("s", "Mean length of a pause.", PAUSES),
        "pause_sd_s": ("s", "SD of the pauses' lengths.", PAUSES),
        "phrase_mean_s": ("s", "Mean length of the speech between pauses.", PAUSES),
        "ddk_rate_per_s": ("syllables/s", "Repetition rate, without breaks for breath.", DDK),
        "ddk_interval_cv_pct": ("%", "SD of the syllable intervals over their mean.", DDK),
        "ddk_jitter_pct": ("%", "Change in interval from one syllable to the next.", DDK),
        "ddk_slowing_pct": ("%", "Growth of the interval from first syllable to last.", PACE),
    },
}
_FEATURES = {
    name: Feature(name, category, *details)
    for category, measures in _MEASURES.items()
    for name, details in measures.items()
}


def _features(names: str) -> tuple[Feature, ...]:
    return tuple(_FEATURES[name] for name in names.split())


PHONATION = _features("""
    phonation_time_s cpps_db hnr_db jitter_pct shimmer_pct f0_mean_hz f0_mean_st f0_sd_st
    pitch_period_entropy frequency_tremor_rate_hz frequency_tremor_depth_pct
    amplitude_tremor_rate_hz amplitude_tremor_depth_pct intensity_decay_db_per_s
    f1_hz f2_hz f1_fluctuation_pct f2_fluctuation_pct
""")
SPEECH = _features("""
    speaking_time_s articulation_time_s syllable_count speech_rate_per_s articulation_rate_per_s
    words_per_minute pause_count pauses_per_minute pause_time_pct pause_mean_s pause_sd_s
    phrase_mean_s f0_mean_hz f0_mean_st f0_sd_st intensity_sd_db cpps_db
""")
REPETITION = _features("""
    syllable_count ddk_rate_per_s ddk_interval_cv_pct ddk_jitter_pct ddk_slowing_pct
    ddk_intensity_sd_db
""")
