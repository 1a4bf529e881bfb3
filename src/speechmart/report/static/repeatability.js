// ICC distributions, and the test-retest plots of Stegmann 2020.

const RETEST_PLOTS = 6;

/** Each row has a name, a cohort, and its 5th, 25th, 50th, 75th and 95th percentiles. */
function drawBoxes(target, rows, names, cohorts, heading) {
  const step = 0.8 / cohorts.length;
  const traces = cohorts.map((cohort, at) => {
    const own = rows.filter((row) => row.cohort === cohort && names.includes(row.name));
    const [lowerfence, q1, median, q3, upperfence] = [0, 1, 2, 3, 4].map((n) => own.map((row) => row.percentiles[n]));
    return {
      type: "box", orientation: "h", name: plain(shortened(cohort, 30)), lowerfence, q1, median, q3, upperfence,
      y: own.map((row) => names.indexOf(row.name) - 0.4 + (at + 0.5) * step), width: 0.75 * step,
      line: { color: COLOURS[at % COLOURS.length], width: 1.4 }, whiskerwidth: 0, hoverinfo: "skip",
    };
  });
  return draw(target, traces, (width) => ({
    name: heading, note: "Features' 5th, 25th, 50th, 75th and 95th percentiles. The dotted line marks 0.75",
    height: 50 + names.length * Math.max(32, 12 + 12 * cohorts.length), margin: { l: 20 },
    xaxis: axis("ICC", { range: [-0.01, 1.01], dtick: 0.25, tickangle: 0 }), yaxis: namesAxis(names, 0.33 * width),
    shapes: [GOOD_LINE], showlegend: cohorts.length > 1,
  }));
}

/** A long list goes in two columns. */
async function drawSpread(place, rows, cohorts, name) {
  const names = [...new Set(rows.map((row) => row.name))].sort(naturally);
  const half = Math.ceil(names.length / 2);
  const columns = names.length > 6 ? [names.slice(0, half), names.slice(half)] : [names];
  place.classList.toggle("pair", columns.length > 1);
  for (const [at, column] of columns.entries()) {
    await drawBoxes(newPlace(place), rows, column, cohorts, columns.length > 1 ? `${name}, ${at + 1} of 2` : name);
  }
}

function drawHistogram({ bins, task, cohort }, binCount) {
  const starts = Array.from({ length: binCount }, (_, at) => at / binCount);
  const heights = starts.map((_, at) => bins[at] ?? 0);
  const trace = {
    type: "bar", x: starts, y: heights, offset: 0, width: 1 / binCount, hoverinfo: "text",
    hovertext: starts.map((start, at) => `ICC ${fixed(start)} to ${fixed(start + 1 / binCount)}: ${count(heights[at])}`),
    marker: { color: starts.map((start) => (start >= 0.75 ? BLUE : "#a9c6da")), line: { color: "#fff", width: 1 } },
  };
  return draw(byId("icc-histogram"), [trace], {
    name: "ICC of every feature", about: taskAndCohort({ task, cohort }), note: "The dotted line marks 0.75", height: 200, shapes: [GOOD_LINE],
    xaxis: axis("ICC", { range: [0, 1], dtick: 0.25, showgrid: false }),
    yaxis: axis("Number of features", { tickformat: ",d", dtick: Math.max(...heights) < 6 ? 1 : undefined }),
  });
}

function drawRetests(series) {
  const ranked = series.filter((each) => each.estimate?.icc != null);
  const familiar = ranked.filter((each) => each.familiarity).sort((a, b) => a.familiarity - b.familiarity);
  const chosen = [...new Set([...ranked.slice(0, RETEST_PLOTS / 2), ...familiar, ...ranked])].slice(0, RETEST_PLOTS);
  const grid = emptied(byId("retest-plots"));
  grid.parentElement.hidden = !chosen.length;
  return Promise.all(chosen.map((each) => drawRetest(newPlace(grid), each.withIcc(), { height: 250 })));
}

async function showRepeatability({ spread, series }) {
  const cohorts = [...new Set(spread.strata.map((row) => row.cohort))].sort();
  const categories = spread.categories.filter((row) => row.statistic === "icc").map((row) => (
    { name: row.category, cohort: row.cohort, percentiles: [row.p05, row.p25, row.median, row.p75, row.p95] }
  ));
  await drawSpread(byId("icc-by-task"), spread.strata.map((row) => ({ ...row, name: row.task })), cohorts, "ICC by task");
  await drawSpread(byId("icc-by-category"), categories, cohorts, "ICC by category of feature");
  const picker = byId("stratum");
  picker.onchange = async () => {
    const stratum = Number(picker.value);
    for (const table of document.querySelectorAll("[data-stratum]")) table.hidden = table.dataset.stratum !== picker.value;
    await drawHistogram(spread.strata.find((row) => row.stratum === stratum), spread.bins);
    await drawRetests(series.filter((each) => each.stratum === stratum));
  };
  await picker.onchange();
}
