"""Simulated coverage of the 95% intervals, and false flags of change, as Markdown tables."""

import numpy as np
from scipy import stats

from speechmart.repeatability.statistics import describe

REPLICATES = 2000
ICCS = (0.3, 0.6, 0.9)
rng = np.random.default_rng(2020)
TAILS = {
    "Normal": lambda size: rng.normal(size=size),
    "t₃": lambda size: rng.standard_t(3, size),
    "Log-normal": lambda size: rng.lognormal(size=size),
}


def mcgraw_wong_width(grid):
    """Of their ICC(A,1) interval, cut at zero as ours is. Participants × occasions × replicates."""
    n, k, _ = grid.shape
    rows, columns = k * grid.mean(1).var(0, ddof=1), n * grid.mean(0).var(0, ddof=1)
    error = (n * k * grid.var((0, 1)) - (n - 1) * rows - (k - 1) * columns) / (n - 1) / (k - 1)
    icc = (rows - error) / (rows + (k - 1) * error + k * (columns - error) / n)
    a = k * icc / (n * (1 - icc))
    first, second = a * columns, (1 + a * (n - 1)) * error
    df = (first + second) ** 2 / (first**2 / (k - 1) + second**2 / (n - 1) / (k - 1))
    scaled = rows / stats.f.ppf([[0.975], [0.025]], n - 1, df)
    low, high = (n * (scaled - error) / (k * columns + (k * n - k - n) * error + n * scaled)).clip(
        0
    )
    return high - low


def simulate(n, k, missing, is_calendar, share, icc, replicates=REPLICATES):
    """The ICC's coverage, its median width over McGraw and Wong's, and the SEM's and WSCV's."""
    people, visits = np.divmod(np.arange(n * k), k)
    times = visits + is_calendar * rng.integers(150, size=n)[people]
    times = np.unique(times, return_inverse=True)[1]
    sem = np.sqrt((1 - icc) * (1 - share))
    values = (
        np.sqrt(icc) * rng.normal(size=(n, replicates))[people]
        + np.sqrt((1 - icc) * share) * rng.normal(size=(times.max() + 1, replicates))[times]
        + sem * rng.normal(size=(n * k, replicates))
    )
    values[rng.random(values.shape) < missing] = np.nan
    normal, skewed = (describe(v, people, times, visits * 1.0)[0] for v in (values, np.exp(values)))

    def covers(found, name, truth):
        return 100 * np.mean((found[f"{name}_low"] <= truth) & (truth <= found[f"{name}_high"]))

    width = np.median(normal["icc_high"] - normal["icc_low"])
    theirs = np.nan if missing else np.median(mcgraw_wong_width(values.reshape(n, k, -1)))
    wscv = covers(skewed, "wscv", 100 * np.expm1(sem))
    return covers(normal, "icc", icc), width / theirs, covers(normal, "sem", sem), wscv


def with_tails(shape, icc, n=22, k=6):
    """The ICC's coverage, the percentage of features called good, and the mean width over McGraw
    and Wong's. Participants' levels and the errors both have the given shape."""
    people, visits = np.divmod(np.arange(n * k), k)
    levels, errors = (TAILS[shape]((size, REPLICATES)) for size in (n, n * k))
    values = np.sqrt(icc) * levels[people] + np.sqrt(1 - icc) * errors
    found, _ = describe(values, people, visits, visits * 1.0)
    low, high = found["icc_low"], found["icc_high"]
    is_good = stats.false_discovery_control(found["p_good"]) < 0.05
    width = np.mean(high - low) / np.mean(mcgraw_wong_width(values.reshape(n, k, -1)))
    return 100 * np.mean((low <= icc) & (icc <= high)), 100 * is_good.mean(), width


def print_tails():
    print("| Shape | True ICC | Coverage | Called good | Width |")
    print("|---" * 5 + "|")
    for icc in (0.5, 0.93):
        for shape in TAILS:
            coverage, good, width = with_tails(shape, icc)
            print(f"| {shape} | {icc} | {coverage:.1f} | {good:.1f} | {width:.2f} |")


def false_flags(n, k, share, shape):
    """The percentage of stable participants flagged, in each quartile of their true level."""
    people, visits = np.divmod(np.arange(n * k), k)
    level = np.sqrt(0.8) * rng.normal(size=(n, 1, REPLICATES))
    occasion = np.sqrt(0.2 * share) * rng.normal(size=(k + 1, REPLICATES))
    error = np.sqrt(0.2 * (1 - share)) * rng.normal(size=(n, k + 1, REPLICATES))
    values = shape(level + occasion + error)
    found, _ = describe(values[:, :k].reshape(n * k, -1), people, visits, visits * 1.0)
    with np.errstate(all="ignore"):
        scaled = np.where(found["scale"] == "log", np.log(values), values)
    change = scaled[:, k] - scaled[:, :k].mean(axis=1)
    flagged = ~(np.abs(change) <= found["change_limit"] * np.sqrt(1 + 1 / k))
    quartile = 4 * level[:, 0].argsort(axis=0).argsort(axis=0) // n
    return [100 * flagged[quartile == q].mean() for q in range(4)]


def print_false_flags():
    shapes = {
        "Normal, mean 10 SD": lambda z: 10 + z,
        "Normal, mean 4 SD": lambda z: 4 + z,
        "Log-normal, SD 0.3": lambda z: np.exp(0.3 * z),
        "Log-normal, SD 1": np.exp,
    }
    print(f"| Design | Occasion share | {' | '.join(shapes)} |")
    print("|---" * 6 + "|")
    for n, k in [(72, 7), (22, 6), (24, 2)]:
        for share in (0, 0.25):
            rates = (false_flags(n, k, share, shape) for shape in shapes.values())
            cells = " | ".join(f"{min(rate):.1f}–{max(rate):.1f}" for rate in rates)
            print(f"| {n} × {k} | {share:.0%} | {cells} |")


def print_coverage():
    print("| Design | Occasion share | ICC 0.3 | ICC 0.6 | ICC 0.9 | Width | SEM and WSCV |")
    print("|---" * 7 + "|")
    for name, design in {
        "72 × 7, 15% missing": (72, 7, 0.15, False),
        "22 × 6": (22, 6, 0, False),
        "24 × 2": (24, 2, 0, False),
        "30 × 5 on calendar dates, 15% missing": (30, 5, 0.15, True),
    }.items():
        for share in (0, 0.25, 0.5):
            found = np.array([simulate(*design, share, icc) for icc in ICCS])
            coverage = " | ".join(f"{percent:.1f}" for percent in found[:, 0])
            width = f"{found[:, 1].max():.2f}".replace("nan", "")
            others = f"{found[:, 2:].min():.1f}–{found[:, 2:].max():.1f}"
            print(f"| {name} | {share:.0%} | {coverage} | {width} | {others} |")


if __name__ == "__main__":
    print_coverage()
    print()
    print_tails()
    print()
    print_false_flags()
