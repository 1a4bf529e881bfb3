import parselmouth
import pytest
from parselmouth.praat import call

from speechmart.problems import InputError
from speechmart.readers.textgrid import read_tiers
from study_folders import textgrid

GRID = textgrid({"words": [(0, 1, "één"), (1, 2, ""), (2, 3, 'say ""hi""')]})


def as_praat_reads(path):
    grid = parselmouth.read(str(path))
    return [
        [
            (
                max(call(grid, "Get start time of interval", tier, n), 0),
                call(grid, "Get end time of interval", tier, n),
                label,
            )
            for n in range(1, call(grid, "Get number of intervals", tier) + 1)
            if (label := call(grid, "Get label of interval", tier, n).strip())
        ]
        for tier in range(1, call(grid, "Get number of tiers") + 1)
        if call(grid, "Is interval tier", tier)
    ]


def test_real_files_read_as_in_praat(shared):
    paths = (shared / "data/transcripts/textgrids").rglob("*.TextGrid")
    paths = [path for path in paths if path.parent.name != "praat-test"]
    assert len(paths) > 25
    for path in paths:
        assert list(read_tiers(path.read_bytes()).values()) == as_praat_reads(path), path.name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_encodings_and_line_ends(encoding):
    data = GRID.strip().replace("\n", "\r\n").encode(encoding)
    assert read_tiers(data) == {"words": [(0, 1, "één"), (2, 3, 'say "hi"')]}


def test_negative_times_and_exponents():
    data = textgrid({"w": [(-0.5, 5e-05, "a"), (5e-05, 1, "b")]}).encode()
    assert read_tiers(data) == {"w": [(0, 5e-05, "a"), (5e-05, 1, "b")]}


def test_a_file_cut_short_is_not_taken_as_whole():
    with pytest.raises(InputError, match="cut short"):
        read_tiers(GRID[: GRID.index("intervals [3]")].encode())
    two = textgrid({"a": [(0, 1, "x")], "b": [(0, 1, "y")]})
    with pytest.raises(InputError, match="cut short"):
        read_tiers(two[: two.index("item [2]")].encode())


@pytest.mark.parametrize(
    "label",
    ["item [pause] two", "intervals [2]:", 'a ""IntervalTier"" b', "xmin = 5\nxmax = 6", "! 12"],
)
def test_a_label_may_look_like_the_format(label, tmp_path):
    path = tmp_path / "a.TextGrid"
    path.write_text(textgrid({"w": [(0, 1, label), (1, 99, "b")]}))
    expected = as_praat_reads(path)
    assert list(read_tiers(path.read_bytes()).values()) == expected
    parselmouth.read(str(path)).save_as_short_text_file(str(path))
    assert list(read_tiers(path.read_bytes()).values()) == expected


def test_quotes_that_a_script_did_not_double():
    data = textgrid({"w": [(0, 1, 'he said "hi" twice')]}).encode()
    assert read_tiers(data) == {"w": [(0, 1, 'he said "hi" twice')]}


@pytest.mark.parametrize("edit", [("size = 3", "size = 2"), ("xmax = 1\n", "xmax = 1,5\n")])
def test_an_edit_that_would_lose_or_move_a_label_is_refused(edit):
    with pytest.raises(InputError, match="edited by hand"):
        read_tiers(GRID.replace(*edit).encode())
