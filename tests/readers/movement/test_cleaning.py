import numpy as np
import pytest
from pydantic import ValidationError
from scipy.spatial.transform import Rotation

import movement_files as files
from movement_files import SENTINEL, clock, mouth, read
from speechmart.problems import InputError
from speechmart.settings.movement import MovementOptions

TIMES = clock()
OURS = [1, 2, 0]  # lateral, vertical and forward among x, y and z
REFERENCES = np.array([[-110.0, -70, 5], [-115, 70, 8], [-20, 3, 80]])


def codes(reading):
    return [problem.code for problem in reading.problems]


def error_mm(reading, expected):
    """The largest, away from the ends."""
    found = np.stack(list(reading.signal.positions.values()), axis=1)
    return np.abs(found - expected[: len(found), :, OURS])[10:-10].max()


@pytest.mark.parametrize("rate", [60, 100, 200, 250, 400, 1250])
def test_resampling_shifts_no_phase(rate):
    times = clock(rate)
    reading = read("a.pos", files.pos(times, mouth(times)))
    assert error_mm(reading, mouth(TIMES)) < 0.01
    assert (reading.facts["movement_duration_s"], reading.facts["movement_rate_hz"]) == (3, rate)
    assert not reading.problems


def test_ndi_clock_is_followed():
    times = np.arange(1, 2001) * 0.009992
    rows = read("a.csv", files.csv(times, mouth(times)), sensors={"TT": 1}).rows
    expected = mouth(np.asarray(rows["time_s"]))[:, 0, 2]
    np.testing.assert_allclose(rows["vertical_mm"][10:-10], expected[10:-10], atol=0.01)


@pytest.mark.parametrize(("hz", "gain"), [(10, 1), (20, 0.5), (35, 0), (95, 0)])
def test_low_pass_at_20_hz_and_no_aliasing(hz, gain):
    times = clock(250)
    height = read("a.pos", files.pos(times, mouth(times, hz, 1))).signal.positions["TT"][50:-50, 1]
    assert height.std() * 2**0.5 == pytest.approx(gain, abs=0.01)


def moving_head(points):
    angles = np.sin(2 * np.pi * TIMES[:, None] * [1, 2 / 3, 4 / 3]) * [8, 12, 5]
    turn = Rotation.from_rotvec(angles, degrees=True)
    shift = np.sin(2 * np.pi * TIMES[:, None] * [1 / 3, 1, 2]) * [15, 10, 6] + [20, -30, -200]
    return np.einsum("fij,fsj->fsi", turn.as_matrix(), points) + shift[:, None], turn


def with_references():
    return np.concatenate([mouth(TIMES), np.broadcast_to(REFERENCES, (len(TIMES), 3, 3))], axis=1)


def test_three_references_remove_planted_head_motion():
    data = files.pos(TIMES, moving_head(with_references())[0])
    reading = read("a.pos", data, reference=[5, 6, 7])
    found = np.stack(list(reading.signal.positions.values()), axis=1)[10:-10].reshape(-1, 3)
    truth = mouth(TIMES)[10:-10, :, OURS].reshape(-1, 3)
    # What remains is one fixed pose, close to the middle of the head's movement.
    found, truth = found - found.mean(axis=0), truth - truth.mean(axis=0)
    pose, _ = Rotation.align_vectors(truth, found)
    assert np.abs(pose.apply(found) - truth).max() < 0.01
    assert np.degrees(pose.magnitude()) < 3
    assert not reading.problems
    assert np.ptp(read("a.pos", data).signal.positions["UL"][:, 0]) > 10


def test_one_six_degree_reference_removes_planted_head_motion():
    points = with_references()[:, [0, 1, 2, 3, 6]]
    moved, turn = moving_head(points)
    data = files.ndi(TIMES, moved, quaternions=turn.as_quat(scalar_first=True))
    reading = read("a.tsv", data, reference=5)
    assert error_mm(reading, points[:, :4] - REFERENCES[2]) < 0.01
    assert not reading.problems


def test_a_loose_reference_spoils_only_the_phrases_it_touches():
    points = with_references()
    points[200:, 6, 2] += 15
    data = files.pos(TIMES, points)
    assert not read("a.pos", data, (0, 1.5), reference=[5, 6, 7]).problems
    late = read("a.pos", data, (1.5, 3), reference=[5, 6, 7])
    assert codes(late) == ["sensor_gap"] * 4
    assert "reference sensors missing or loose" in late.problems[0].message


def test_references_that_cannot_fix_the_head_are_refused():
    points = with_references()
    points[:, 6] = points[:, 4:6].mean(axis=1)
    for reference, cause in [([5, 6, 7], "one line"), ([5], "name three")]:
        with pytest.raises(InputError, match=cause):
            read("a.pos", files.pos(TIMES, points), reference=reference)


def test_correcting_twice_is_noticed(shared):
    data = (shared / "data/ema/ndi-wave/waseda/bite_000.tsv").read_bytes()
    assert codes(read("a.tsv", data, sensors={"TT": 5}, reference=1)) == ["head_correction"]


@pytest.mark.parametrize("wrong", [SENTINEL, 3.0])
def test_samples_that_are_not_ok_never_count(wrong):
    positions = mouth(TIMES)
    positions[100:105, 0] = wrong
    states = {(at, 0): "Processing Error" for at in range(100, 105)}
    reading = read("a.tsv", files.ndi(TIMES, positions, states))
    assert error_mm(reading, mouth(TIMES)) < 0.1
    assert codes(reading) == ["samples_not_ok"]
    assert "Processing Error: 5" in reading.problems[0].message


def test_a_bridge_stays_calm_between_fast_noisy_samples():
    times = clock(1250)
    positions = mouth(times) + np.random.default_rng(0).normal(0, 0.05, (len(times), 4, 3))
    positions[1300:1360] = np.nan
    assert error_mm(read("a.pos", files.pos(times, positions)), mouth(TIMES)) < 0.3


def test_dropped_and_repeated_frames():
    kept = np.sort(np.r_[0:100, 102:300, 200])
    reading = read("a.csv", files.csv(TIMES[kept], mouth(TIMES)[kept]))
    assert codes(reading) == ["repeated_frames", "dropped_frames"]
    assert "2, the first after 0.99 s" in reading.problems[1].message
    assert error_mm(reading, mouth(TIMES)) < 0.02


def spoil(fault):
    positions = mouth(TIMES)
    tip = positions[:, 0]
    match fault:
        case "zeros":
            tip[:] = 0
        case "sentinel":
            tip[:] = SENTINEL
        case "gap":
            tip[200:206] = np.nan
        case "flicker":
            tip[160::2] = np.nan
        case "ends early":
            tip[250:] = np.nan
        case "spike":
            tip[200, 1] += 20
        case "slides off":
            tip[200:, 2] -= np.minimum(np.arange(100) * 3, 70)
        case "dangles":
            tip[:, 2] -= 200
        case "sticks":
            tip[200:] = tip[200]
    return files.pos(TIMES, positions)


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("zeros", "unused_channel"),
        ("sentinel", "unused_channel"),
        ("gap", "sensor_gap"),
        ("flicker", "sensor_gap"),
        ("ends early", "sensor_gap"),
        ("spike", "sensor_jump"),
        ("slides off", "sensor_off"),
        ("dangles", "sensor_off"),
        ("sticks", "sensor_frozen"),
    ],
)
def test_a_fault_is_named_and_stays_with_its_sensor(fault, code):
    reading, sound = read("a.pos", spoil(fault)), read("a.pos", spoil(None))
    assert codes(reading) == [code]
    assert list(reading.signal.faults) == ["TT"]
    np.testing.assert_array_equal(reading.signal.positions["TB"], sound.signal.positions["TB"])
    heights = reading.rows["vertical_mm"]
    assert not np.isnan(np.asarray(heights.drop_null())).any()
    assert heights.null_count or fault == "flicker"


@pytest.mark.parametrize("fault", ["gap", "spike", "slides off", "sticks"])
def test_a_phrase_before_the_fault_is_sound(fault):
    reading = read("a.pos", spoil(fault), (0.5, 1.9))
    assert not reading.problems
    assert error_mm(reading, mouth(TIMES)[50:]) < 0.01
    assert reading.rows["time_s"].to_pylist()[:140] == pytest.approx(clock(seconds=1.4))
    assert reading.facts["movement_duration_s"] == 1.4


def test_a_phrase_after_the_sensor_fell_is_not():
    assert codes(read("a.pos", spoil("slides off"), (2.5, 3))) == ["sensor_off"]


@pytest.mark.parametrize(
    ("missing", "faults"),
    [
        (np.s_[250, 0], {}),
        (np.s_[250:252, :2], {}),
        (np.s_[90:, 0], {"TT": "sensor has gaps"}),
        (np.s_[:220, 0], {"TT": "sensor has gaps"}),
    ],
)
def test_one_sensors_gap_does_not_turn_the_heads_movement_into_a_fall(missing, faults):
    positions = mouth(TIMES)[:, :3]
    positions[:, :, 0] += 55 * np.clip(TIMES - 1, 0, 1)[:, None]
    positions[missing] = np.nan
    reading = read("a.pos", files.pos(TIMES, positions), sensors={"TT": 1, "TB": 2, "UL": 3})
    assert reading.signal.faults == faults


def test_a_fall_is_still_seen_while_another_sensor_is_missing():
    positions = mouth(TIMES)[:, :3]
    positions[:, 1, 0] += 55 * np.clip(TIMES - 1, 0, 1)
    positions[90:, 0] = np.nan
    reading = read("a.pos", files.pos(TIMES, positions), sensors={"TT": 1, "TB": 2, "UL": 3})
    assert reading.signal.faults == {"TT": "sensor has gaps", "TB": "sensor fell off"}


def test_a_small_glitch_is_a_warning():
    positions = mouth(TIMES)
    positions[200, 0, 1] += 7
    reading = read("a.pos", files.pos(TIMES, positions))
    assert (codes(reading), reading.signal.faults) == (["sensor_abrupt"], {})


def test_a_phrase_may_overhang_only_a_little():
    assert read("a.pos", spoil(None), (2, 3.05)).facts["movement_duration_s"] == 1
    with pytest.raises(InputError, match=r"runs from 0\.00 to 3\.00 s"):
        read("a.pos", spoil(None), (2, 3.5))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sensors": {"TT": "tip"}}, "'tip' for TT; the file has 1 = S1, 2 = S2, 3 = S3, 4 = S4"),
        ({"sensors": {"TT": 1, "TB": "s1"}}, "both TT and TB"),
        ({"axes": {"vertical": "w"}}, "S1 has x, y, z"),
        ({"axes": None}, "set axes"),
    ],
)
def test_wrong_names_list_what_the_file_has(options, cause):
    with pytest.raises(InputError, match=cause):
        read("a.csv", files.csv(TIMES, mouth(TIMES)), **options)


@pytest.mark.parametrize("vertical", ["-z", "y"])
def test_a_wrong_vertical_axis_is_noticed(vertical):
    axes = {"vertical": vertical, "lateral": "z" if vertical == "y" else "y"}
    assert codes(read("a.pos", spoil(None), axes=axes)) == ["axes_in_doubt"]


@pytest.mark.parametrize(
    "options",
    [
        {"sensors": {"TT": 0}},
        {"sensors": {"TT": 1, "tt": 2}},
        {"axes": {"up": "z"}},
        {"axes": {"vertical": "z", "forward": "-Z"}},
        {"reference": [1, 2]},
        {"articulators": {"XX": "lips"}},
    ],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(ValidationError):
        MovementOptions(**files.OPTIONS | options)
