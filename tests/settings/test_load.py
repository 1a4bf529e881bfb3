import pytest

from speechmart.problems import InputError
from speechmart.settings.load import load_study

SOURCE = '[[recordings]]\npath = "audio/{participant}.wav"\n'


def load(folder, text, encoding="utf-8"):
    (folder / "study.toml").write_bytes(text.encode(encoding))
    return load_study(folder)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_study_as_windows_saves_it(tmp_path, encoding):
    text = f'name = "Zürich"\n{SOURCE}[tasks]\nvowel = "Phonation"\n'.replace("\n", "\r\n")
    study = load(tmp_path, text, encoding)
    assert (study.name, study.task("vowel").kind) == ("Zürich", "phonation")


def test_numbers_and_dates_need_no_quotes(tmp_path):
    study = load(tmp_path, SOURCE + '[[exclusions]]\ntake = 3\nsession = 2024-03-04\nreason = "x"')
    assert study.exclusions[0].fixed == {"session": "2024-03-04", "take": "3"}
    assert study.name == tmp_path.name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no source of recordings; add [[recordings]]"),
        (
            SOURCE.replace("recordings", "recording"),
            "recording: unknown key; did you mean 'recordings'?",
        ),
        (
            SOURCE.replace("[[", "[").replace("]]", "]"),
            "write [[recordings]], with double brackets",
        ),
        (SOURCE + "[[audio]]", "write [audio], with single brackets"),
        (
            SOURCE + "[audio]\nsamplerate = 8000",
            "audio.samplerate: unknown key; did you mean 'sample_rate'?",
        ),
        (
            SOURCE + "[audio]\nsample_rate = 16",
            "audio.sample_rate: should be greater than or equal to 8000",
        ),
        (
            SOURCE + "sample_rate = 8000",
            "[[recordings]] 1, sample_rate: unknown key; it belongs under [audio]",
        ),
        (SOURCE + '[tasks]\na = "fonation"', "did you mean 'phonation'?"),
        (SOURCE + '[tasks]\na = { knd = "ddk" }', "tasks.a.knd: unknown key; did you mean 'kind'?"),
        (SOURCE + '[tasks]\na = "ddk"\nA = "ddk"', "a and A are the same task"),
        (
            SOURCE + '[features]\nsets = "praat"',
            'features.sets: should be a list, such as ["praat"]',
        ),
        (SOURCE.replace("participant", "partcipant"), "did you mean {participant}?"),
        (SOURCE.replace("participant", "task"), "put {participant} in it"),
        (SOURCE + 'participant = "A"', "participant is both fixed and read"),
        (SOURCE + 'manifest = "a.csv"', "give either a pattern"),
        (SOURCE + "[[participants]]", "[[participants]] 1, path: is missing"),
        (SOURCE + '[[exclusions]]\ntake = "3"', "reason is missing"),
        (SOURCE + '[[exclusions]]\nreason = "bad"', "give keys"),
        (SOURCE + '[[assessments]]\npath = "a.csv"', "columns names no score"),
        (
            SOURCE + '[[assessments]]\npath = "a"\ncolumns = { sesion = "V", x = "X" }',
            "mean 'session'?",
        ),
        (
            SOURCE + '[[sessions]]\npath = "a"\ncolumns = { Visit = "session" }',
            "names go on the left",
        ),
        (SOURCE + '[[feature_tables]]\npath = "a"\nname = "../x"', "name: use only letters"),
        (SOURCE.replace("audio/", "C:\\data\\"), "Write paths with forward slashes"),
        (SOURCE + "task = “vowel”", "Use straight quotes"),
        (SOURCE + "task = vowel", "line 3"),
    ],
    ids=range(25),
)
def test_a_mistake_names_the_key_and_the_fix(tmp_path, text, message):
    with pytest.raises(InputError) as raised:
        load(tmp_path, text)
    assert message in str(raised.value)


def test_a_folder_with_no_study_points_to_init(tmp_path):
    with pytest.raises(InputError, match="speechmart init"):
        load_study(tmp_path)
