// Each participant's sessions, against the band that measurement error allows.

const PANELS = 12;
const BAND_COLOUR = "rgba(86,180,233,0.22)";

/** The rule of the `changes` view, which has no rows for participants with no follow-up. */
function errorBand({ isLog, limit }, visits) {
  const [scaled, unscaled] = isLog ? [Math.log, Math.exp] : [Number, Number];
  const baseline = visits.filter((visit) => visit.isBaseline).map((visit) => scaled(visit.value)).filter(Number.isFinite);
  if (limit == null || !baseline.length) return null;
  const level = baseline.reduce((a, b) => a + b) / baseline.length;
  const reach = limit * Math.sqrt(1 + 1 / baseline.length);
  return { low: unscaled(level - reach), level: unscaled(level), high: unscaled(level + reach) };
}

function drawTrajectories(series, people) {
  const hasDays = people.every(({ visits }) => visits.every((visit) => visit.day != null));
  const timeOf = (visit) => (hasDays ? visit.day : visit.occasion);
  const xRange = paddedRange(people.flatMap(({ visits }) => visits.map(timeOf)));
  // One scale keeps changes comparable, and a centre for each person keeps a narrow band visible.
  const yRanges = people.map(({ visits, band }) => paddedRange([...visits.map((visit) => visit.value), ...Object.values(band ?? {})]));
  const yReach = Math.max(...yRanges.map(([low, high]) => high - low)) / 2;
  // Plotly cannot make room between panels, so the width of their ticks' labels is worked out here.
  const largest = Math.max(...yRanges.flat().map(Math.abs)) + yReach;
  const decimals = Math.max(0, -Math.floor(Math.log10(yReach / 2.5)));
  const isPlain = decimals < 7 && largest < 1e7;
  const tickformat = isPlain ? `.${decimals}~f` : ".3~e";
  const tickWidth = textWidth(`−${isPlain ? largest.toFixed(decimals) : largest.toExponential(3)}`) + 4;
  const layout = { ...headingOf(series, "Each participant over time"), showlegend: true, shapes: [] };
  const label = (text, more) => ({ text: plain(text), showarrow: false, xref: "paper", yref: "paper", ...more });
  const titles = [
    label(hasDays ? "Days since the first session" : "Session number", { x: 0.5, y: 0, yanchor: "top", yshift: -24 }),
    label(withUnit("Value", series.feature), { x: 0, y: 0.5, xanchor: "right", xshift: -tickWidth - 6, textangle: -90 }),
  ];
  const named = new Set();
  const traces = people.flatMap(({ participant, visits, band }, at) => {
    const n = at ? at + 1 : "";
    const [x, y] = [`x${n}`, `y${n}`];
    const middle = (yRanges[at][0] + yRanges[at][1]) / 2;
    layout[`xaxis${n}`] = timeAxis("", xRange, { nticks: 4, automargin: false });
    layout[`yaxis${n}`] = axis("", { range: [middle - yReach, middle + yReach], nticks: 5, tickformat, showline: false, automargin: false });
    if (band) {
      const across = { xref: `${x} domain`, yref: y, x0: 0, x1: 1, layer: "below" };
      layout.shapes.push(
        { ...across, type: "rect", y0: band.low, y1: band.high, fillcolor: BAND_COLOUR, line: { width: 0 } },
        { ...across, type: "line", y0: band.level, y1: band.level, line: { color: BLUE, width: 1, dash: "dot" } },
      );
    }
    const isOutside = (visit) => band && visit.isFollowUp && (visit.value < band.low || visit.value > band.high);
    const kinds = [
      ["Baseline", (visit) => visit.isBaseline, { color: BLUE, symbol: "circle-open" }],
      ["Other session", (visit) => !visit.isBaseline && !isOutside(visit), { color: BLUE }],
      ["Changed beyond error", (visit) => isOutside(visit) && !visit.isNewDevice, { color: RED, symbol: "diamond", size: 9 }],
      ["Changed, on a new device", (visit) => isOutside(visit) && visit.isNewDevice, { color: RED, symbol: "x", size: 8 }],
    ];
    const through = (shown) => ({ x: shown.map(timeOf), y: shown.map((visit) => visit.value), xaxis: x, yaxis: y });
    const markers = kinds.flatMap(([name, isOfKind, marker], legendrank) => {
      const shown = visits.filter(isOfKind);
      if (!shown.length) return [];
      const showlegend = !named.has(name);
      named.add(name);
      const hovertext = shown.map((visit) => plain(`${participant}, session ${visit.session}: ${number(visit.value)}`));
      return { ...through(shown), name, showlegend, legendrank, hovertext, mode: "markers", hoverinfo: "text", marker: { size: 6.5, ...marker } };
    });
    return [{ ...through(visits), mode: "lines", line: { color: "#9aa5b1", width: 1 }, hoverinfo: "skip", showlegend: false }, ...markers];
  });
  // Shapes have no entry in the legend, so traces with no points stand for them.
  const key = (name, look) => ({ name, x: [null], y: [null], ...look });
  if (layout.shapes.length) {
    traces.push(
      key("Baseline mean", { mode: "lines", line: { color: BLUE, width: 1, dash: "dot" } }),
      key("95% band of error", { mode: "lines", line: { color: BAND_COLOUR, width: 10 } }),
    );
  }
  return draw(byId("trajectory-plots"), traces, (width) => {
    const columns = Math.min(people.length, width < NARROW ? 2 : 4);
    const rows = Math.ceil(people.length / columns);
    const panelWidth = (width - tickWidth - 40) / columns;
    const grid = { rows, columns, pattern: "independent", xgap: Math.min(0.5, (tickWidth + 18) / panelWidth), ygap: 0.32 };
    const names = people.map(({ participant }, at) => label(shortened(participant, Math.floor(panelWidth / 7.5)), (
      { xref: `x${at ? at + 1 : ""} domain`, yref: `y${at ? at + 1 : ""} domain`, x: 0, y: 1, xanchor: "left", yanchor: "bottom" }
    )));
    return { ...structuredClone(layout), annotations: [...titles, ...names], grid, height: 30 + 165 * rows, margin: { l: tickWidth + 28, t: 24, b: 50 } };
  });
}

/** Returns a function that shows a series' participants, a page at a time. */
function trajectoryViewer() {
  let current;
  const showPeople = pager("trajectory-pager", PANELS, "Participants", (people) => drawTrajectories(current, people));
  return (series) => {
    current = series;
    const people = byPerson(series.points).map((visits) => ({ participant: visits[0].participant, visits, band: errorBand(series, visits) }));
    const figure = byId("trajectory-plots").parentElement;
    figure.hidden = people.every(({ visits }) => visits.length < 2);
    return figure.hidden || showPeople(people.sort((a, b) => naturally(a.participant, b.participant)));
  };
}
