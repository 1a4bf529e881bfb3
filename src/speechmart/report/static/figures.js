// One feature's figures, which the report and the app both draw.
//
// A series is { feature: { name, set, unit }, task, cohort, note, points }. A point is one session:
// { participant, session, occasion, day, value, isRetest, scores }, with any columns to colour by.
// A participant's points come in order of time. The options are `colourBy`, a column's name,
// `onPick`, which is given a clicked point, and `height`.

const MOST_DOTS = 3000;

const levelOf = (point, column) => (column ? String(point[column] ?? "unknown") : "");
const labelOf = (point) => `${point.participant}, session ${point.session}`;
const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;
const byPerson = (points) => [...grouped(points, (point) => point.participant).values()];

const taskAndCohort = ({ task, cohort }) => `task ${task}${cohort && cohort !== "all" ? ` · cohort ${cohort}` : ""}`;

/** What heads a figure of a series, so that a saved copy explains itself. */
function headingOf(series, what) {
  const { name, set, fidelity } = series.feature;
  return { name: `${name} (${set}${fidelity ? `, fidelity: ${fidelity}` : ""})`, about: `${what} · ${taskAndCohort(series)}`, note: series.note };
}

/** A level keeps its colour in all of a series' figures. */
function palette(series, column) {
  const levels = [...new Set(series.points.map((point) => levelOf(point, column)))].sort(naturally);
  return levels.map((level, at) => ({ level, color: COLOURS[at % COLOURS.length] }));
}

/** Each mark is { x, y, point, text }. `lines` are lists of marks to join. */
async function drawMarks(target, series, what, marks, { colourBy, onPick, lines = [], height = 290 }, layout) {
  const places = new Map(marks.map((mark, at) => [mark, at]));
  const traces = palette(series, colourBy).flatMap(({ level, color }) => {
    const isOwn = (mark) => levelOf(mark.point, colourBy) === level;
    const joined = lines.filter((line) => line.length > 1 && isOwn(line[0])).flatMap((line) => [...line, {}]);
    // Thousands of dots are slow to draw and hide each other, so there the lines stand for them.
    const onLines = new Set(marks.length > MOST_DOTS ? joined : []);
    const dotted = marks.filter((mark) => isOwn(mark) && !onLines.has(mark));
    const through = (some) => ({ x: some.map(({ x }) => x ?? null), y: some.map(({ y }) => y ?? null) });
    const pickable = (some) => ({
      customdata: some.map((mark) => places.get(mark) ?? null), hoverinfo: "text",
      hovertext: some.map(({ text, point }) => (point ? plain(text ?? `${labelOf(point)}: ${number(point.value)}`) : "")),
    });
    const name = colourBy && plain(shortened(`${colourBy}: ${level}`, 32));
    return [
      { ...through(joined), mode: "lines", line: { color, width: 1 }, opacity: 0.35, ...(onLines.size ? pickable(joined) : { hoverinfo: "skip" }), ...(dotted.length ? { showlegend: false } : { name }) },
      { ...through(dotted), mode: "markers", marker: dots(color, marks.length), name, ...pickable(dotted) },
    ].filter((trace) => trace.x.length);
  });
  await draw(target, traces, { height, showlegend: Boolean(colourBy), ...headingOf(series, what), ...layout });
  if (!target.data) return; // The reader has moved on, and the figure is gone.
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
  const [xTitle, yTitle] = ["One session", "The next"].map((text) => withUnit(text, series.feature));
  return drawMarks(target, series, "Test and retest", marks, options, equalAxes(marks, xTitle, yTitle));
}

/** Days and sessions are whole numbers. */
const timeAxis = (title, range, more) => axis(title, { range, showgrid: false, tickangle: 0, dtick: range[1] - range[0] < 6 ? 1 : undefined, ...more });

/** A line for each participant. */
function drawOverTime(target, series, options = {}) {
  const dated = series.points.filter((point) => point.day != null);
  const undated = series.points.length - dated.length;
  const hasDays = dated.length > undated;
  const note = [series.note, hasDays && undated && `Undated sessions not drawn: ${count(undated)}`].filter(Boolean).join(" · ");
  const lines = byPerson(hasDays ? dated : series.points).map((own) => own.map((point) => ({ x: hasDays ? point.day : point.occasion, y: point.value, point })));
  if (!lines.some((line) => line.some(({ x }) => x !== line[0].x))) return false;
  return drawMarks(target, series, "Over time", lines.flat(), { ...options, lines }, {
    note, xaxis: timeAxis(hasDays ? "Days since the first session" : "Session number", paddedRange(lines.flat().map(({ x }) => x))),
    yaxis: axis(withUnit("Value", series.feature)),
  });
}

/** Each participant's first session, by the column `groupBy`, with each group's median. */
function drawGroups(target, series, { groupBy = "cohort", ...options } = {}) {
  const levels = palette(series, groupBy).map(({ level }) => level);
  if (levels.length < 2) return false;
  const marks = byPerson(series.points).map(([point], at) => (
    { x: levels.indexOf(levelOf(point, groupBy)) + scattered(at), y: point.value, point }
  ));
  const shapes = [...grouped(marks, ({ x }) => Math.round(x) + 0)].map(([at, own]) => {
    const sorted = own.map(({ y }) => y).sort((a, b) => a - b);
    const y = mean([sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]]);
    return { type: "line", x0: at - 0.35, x1: at + 0.35, y0: y, y1: y, line: { color: "#1d2733", width: 2 } };
  });
  return drawMarks(target, series, `First sessions by ${groupBy}, with medians`, marks, options, {
    xaxis: { ...namesAxis(levels, Math.max(60, 260 / levels.length)), range: [-0.5, levels.length - 0.5] }, yaxis: axis(withUnit("Value", series.feature)), shapes,
  });
}

/** Sessions against the score `measure`. Lines join a person's own, to tell change from difference. */
function drawAgainstScore(target, series, { measure, ...options }) {
  const scored = series.points.filter((point) => point.scores?.get(measure) != null);
  const lines = byPerson(scored).map((own) => own.map((point) => ({ x: point.scores.get(measure), y: point.value, point })));
  if (!lines.length) return false;
  return drawMarks(target, series, `Against ${measure}`, lines.flat(), { ...options, lines }, {
    xaxis: axis(shortened(measure, 44)), yaxis: axis(withUnit("Value", series.feature)),
  });
}
