"""ComParE 2016: 6,373 features, from openSMILE's own configuration."""

from functools import cache

from speechmart.features.smile_config import as_text, packaged
from speechmart.features.smile_names import (
    COMMON_DESCRIPTORS,
    COMPARE_FUNCTIONALS,
    Descriptor,
    feature_from_name,
)
from speechmart.features.smile_set import smile_set

DESCRIPTORS = COMMON_DESCRIPTORS | {
    "audspec_lengthL1norm": Descriptor("loudness (sum of the auditory spectrum)", "a.u.", "energy"),
    "audspecRasta_lengthL1norm": Descriptor("RASTA-filtered loudness", "a.u.", "energy"),
    "pcm_RMSenergy": Descriptor("RMS energy", "full scale", "energy"),
    "audSpec_Rfilt": Descriptor("RASTA-filtered auditory band {}", "a.u.", "spectral"),
    "pcm_fftMag_spectralEntropy": Descriptor("spectral entropy", "bits", "spectral"),
    "pcm_fftMag_spectralVariance": Descriptor("spectral variance", "Hz²", "spectral"),
    "pcm_fftMag_spectralSkewness": Descriptor("spectral skewness", "unitless", "spectral"),
    "pcm_fftMag_spectralKurtosis": Descriptor("spectral kurtosis", "unitless", "spectral"),
    "pcm_fftMag_spectralSlope": Descriptor("spectral slope", "a.u.", "spectral"),
    "pcm_fftMag_psySharpness": Descriptor("psychoacoustic sharpness", "a.u.", "spectral"),
    "pcm_fftMag_spectralHarmonicity": Descriptor("spectral harmonicity", "a.u.", "spectral"),
    "F0final": Descriptor("F0", "Hz", "pitch"),
    "voicingFinalUnclipped": Descriptor("probability of voicing", "probability", "pitch"),
    "jitterLocal": Descriptor("local jitter", "ratio", "frequency"),
    "jitterDDP": Descriptor("jitter of jitter (DDP)", "ratio", "frequency"),
    "shimmerLocal": Descriptor("local shimmer", "ratio", "energy"),
    "logHNR": Descriptor("harmonics-to-noise ratio", "dB", "energy"),
}

VOICED_SHARE = "F0final_sma_ff0_nnz"


@cache
def config() -> str:
    outputs = [f"is13_functionals{group}" for group in ("A", "B", "Nz", "F0", "LLD", "Delta")]
    files = [f"compare/ComParE_2016_core.{part}.conf.inc" for part in ("lld", "func")]
    return as_text(packaged(files, outputs))


COMPARE = smile_set(
    "compare",
    "openSMILE's ComParE 2016: 6,373 functionals of 65 descriptors and their deltas.",
    version=1,
    config=config,
    feature=lambda name: feature_from_name(
        name, DESCRIPTORS, COMPARE_FUNCTIONALS, "Weninger et al. 2013"
    ),
    voicing=(4126, VOICED_SHARE),
    needs_voice=lambda name: (
        name.startswith(("F0final", "jitter", "shimmer", "logHNR")) and name != VOICED_SHARE
    ),
)
