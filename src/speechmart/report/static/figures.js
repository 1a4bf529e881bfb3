// One feature's figures, which the report and the app both draw.
//
// A series is { feature: { name, set, unit }, task, cohort, points }. A point is one session:
// { participant, session, occasion, day, value, isRetest, scores }, with any columns to colour by.
// The options are `colourBy`, a column's name, and `onPick`, which is given a clicked point.

const levelOf = (point, column) => (column ? String(point[column] ?? "unknown") : "");
const labelOf = (point) => `${point.participant}, session ${point.session}`;
const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;
const byPerson = (points) => [...grouped(points, (point) => point.participant).values()];

/** A level keeps its colour in all of a series' figures. */
function palette(series, column) {
  const levels = [...new Set(series.points.map((point) => levelOf(point, column)))].sort(naturally);
  return levels.map((level, at) => ({ level, color: COLOURS[at % COLOURS.length] }));
}

/** Each mark is { x, y, point, text }. `lines` are lists of marks to join. */
async function drawMarks(target, series, what, marks, { colourBy, onPick, lines = [], height = 340 }, layout) {
  const [isDense, places] = [marks.length > 400, new Map(marks.map((mark, at) => [mark, at]))];
  const traces = palette(series, colourBy).flatMap(({ level, color }) => {
    const isOwn = (mark) => levelOf(mark.point, colourBy) === level;
    const own = marks.filter(isOwn);
    const joined = lines.filter((line) => isOwn(line[0])).flatMap((line) => [...line, {}]);
    const through = (some) => ({ x: some.map(({ x }) => x ?? null), y: some.map(({ y }) => y ?? null) });
    const [line, marker] = [{ color, width: 1 }, { color, size: isDense ? 4 : 7, opacity: isDense ? 0.45 : 0.7 }];
    return [
      { ...through(joined), mode: "lines", line, opacity: 0.35, hoverinfo: "skip", showlegend: false },
      { ...through(own), mode: "markers", marker, name: plain(shortened(level, 24)), customdata: own.map((mark) => places.get(mark)),
        hoverinfo: "text", hovertext: own.map(({ text, point }) => plain(text ?? `${labelOf(point)}: ${number(point.value)}`)) },
    ].filter((trace) => trace.x.length);
  });
  const cohort = series.cohort && series.cohort !== "all" ? ` · ${series.cohort}` : "";
  const title = `${series.feature.name} (${series.feature.set}) · ${series.task}${cohort}`;
  await draw(target, traces, {
    height, margin: { l: 56, r: 12, t: 50, b: 44 }, showlegend: Boolean(colourBy), ...layout,
    title: { text: `<b>${what}</b><br>${plain(shortened(title, 64))}`, font: { size: 12 }, x: 0, xref: "container", xanchor: "left", y: 1, yanchor: "top", pad: { t: 18, l: 4 } },
    legend: { orientation: "h", title: { text: plain(colourBy ?? "") }, x: 0, y: 0, yref: "container", yanchor: "bottom" },
  });
  target.removeAllListeners("plotly_click");
  if (onPick) target.on("plotly_click", ({ points: [{ customdata }] }) => onPick(marks[customdata].point));
}

// Each of these returns false, and draws nothing, where the series has no such figure.

/** Each retest against the next, beside the line of equality. */
function drawRetest(target, series, options = {}) {
  const marks = byPerson(series.points.filter((point) => point.isRetest)).flatMap((own) => own.slice(1).map((point, at) => (
    { x: own[at].value, y: point.value, point, text: `${labelOf(own[at])} and ${point.session}: ${number(own[at].value)} → ${number(point.value)}` }
  )));
  if (!marks.length) return false;
  const range = paddedRange(marks.flatMap(({ x, y }) => [x, y]));
  const [from, to] = range;
  return drawMarks(target, series, "Test and retest", marks, options, {
    xaxis: axis(withUnit("One session", series.feature), { range, nticks: 6, tickangle: 0 }),
    yaxis: axis(withUnit("The next", series.feature), { range, nticks: 6 }),
    shapes: [{ type: "line", x0: from, y0: from, x1: to, y1: to, layer: "below", line: { color: GREY, width: 1 } }],
  });
}

/** A line for each participant. */
function drawOverTime(target, series, options = {}) {
  const hasDays = series.points.every((point) => point.day != null);
  const lines = byPerson(series.points).map((own) => own.map((point) => ({ x: hasDays ? point.day : point.occasion, y: point.value, point })));
  if (!lines.some((line) => line.some(({ x }) => x !== line[0].x))) return false;
  return drawMarks(target, series, "Over time", lines.flat(), { ...options, lines }, {
    xaxis: axis(hasDays ? "Days since the first session" : "Session number", { showgrid: false }),
    yaxis: axis(withUnit("Value", series.feature)),
  });
}

/** Each participant's first session, by the column `groupBy`, with each group's median. */
function drawGroups(target, series, { groupBy = "cohort", ...options } = {}) {
  const levels = palette(series, groupBy).map(({ level }) => level);
  if (levels.length < 2) return false;
  const marks = byPerson(series.points).map(([point], at) => (
    { x: levels.indexOf(levelOf(point, groupBy)) + 0.5 * ((at * 0.618) % 1) - 0.25, y: point.value, point }
  ));
  const shapes = [...grouped(marks, ({ x }) => Math.round(x) + 0)].map(([at, own]) => {
    const sorted = own.map(({ y }) => y).sort((a, b) => a - b);
    const y = mean([sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]]);
    return { type: "line", x0: at - 0.35, x1: at + 0.35, y0: y, y1: y, line: { color: "#1d2733", width: 2 } };
  });
  return drawMarks(target, series, "Groups at the first session, with medians", marks, options, {
    xaxis: { ...namesAxis(levels), range: [-0.5, levels.length - 0.5] }, yaxis: axis(withUnit("Value", series.feature)), shapes,
  });
}

/** Sessions against the score `measure`. Lines join a person's own, to tell change from difference. */
function drawAgainstScore(target, series, { measure, ...options }) {
  const scored = series.points.filter((point) => point.scores?.get(measure) != null);
  const lines = byPerson(scored).map((own) => own.map((point) => ({ x: point.scores.get(measure), y: point.value, point })));
  if (!lines.length) return false;
  return drawMarks(target, series, "Against a score", lines.flat(), { ...options, lines }, {
    xaxis: axis(measure), yaxis: axis(withUnit("Value", series.feature)),
  });
}
