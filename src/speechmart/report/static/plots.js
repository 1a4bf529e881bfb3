// The look that all figures share.

// Okabe and Ito's colours, which stay apart for colour-blind readers.
const COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"];
const [BLUE, RED] = COLOURS;
const GREY = "#5c6875";
const LEGEND = { orientation: "h", x: 0, xref: "container", y: 0, yref: "container", yanchor: "bottom", itemclick: false, itemdoubleclick: false };
const NARROW = 560; // Below this width in pixels, a figure's parts are stacked.
const GOOD_LINE = { type: "line", x0: 0.75, x1: 0.75, yref: "paper", y0: 0, y1: 1, line: { color: GREY, width: 1.2, dash: "dot" } };

/** Plotly reads tags and entities in its text, and names must stay as they are. */
const plain = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const shortened = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
const withUnit = (text, { unit }) => (unit ? `${text} (${unit})` : text);

function axis(title, more = {}) {
  return {
    title: { text: plain(title), standoff: 8, font: { size: 12 } },
    gridcolor: "#edf0f3", linecolor: "#9aa5b1", showline: true, zeroline: false,
    ticklabelstandoff: 3, automargin: true, fixedrange: true, exponentformat: "power", ...more,
  };
}

/** An axis of names, first at the top. Numbering them keeps a task called 7 from being a number. */
function namesAxis(names, room = 180) {
  return axis("", {
    tickvals: names.map((_, at) => at), ticktext: names.map((name) => wrapped(shortened(name, 40), room).join("<br>")),
    range: [names.length - 0.5, -0.5], showgrid: false, showline: false, ticklabelstandoff: 6,
  });
}

function paddedRange(values) {
  const low = values.reduce((a, b) => Math.min(a, b), Infinity);
  const high = values.reduce((a, b) => Math.max(a, b), -Infinity);
  const margin = 0.07 * (high - low || Math.abs(high) || 1);
  return [low - margin, high + margin];
}

const fontFamily = () => getComputedStyle(document.body).fontFamily;
let ruler;

function textWidth(text, weight = "") {
  ruler ??= document.createElement("canvas").getContext("2d");
  ruler.font = `${weight} 12px ${fontFamily()}`;
  return ruler.measureText(text).width;
}

/** Plotly does not wrap text. This gives escaped lines, broken inside a word only if it must be. */
function wrapped(text, width, weight) {
  const fits = (line) => textWidth(line.trimEnd(), weight) <= width;
  const lines = [""];
  const splitAt = (pattern) => (piece) => (fits(piece) ? piece : piece.split(pattern));
  for (const piece of String(text).split(/(?<= )/).flatMap(splitAt(/(?<=_)/)).flatMap(splitAt(/(?:)/u))) {
    if (lines.at(-1) && !fits(lines.at(-1) + piece)) lines.push("");
    lines[lines.length - 1] += piece;
  }
  return lines.map(plain);
}

/** The height that Plotly will take for a legend, which is added so that the plot keeps its own. */
function legendHeight(traces, room) {
  const widths = traces.filter((trace) => trace.name && trace.showlegend !== false).map(({ name }) => textWidth(name) + 45);
  const columns = widths.reduce((a, b) => a + b, 0) <= room ? widths.length : Math.floor(room / Math.max(...widths));
  return 10 + 19 * Math.ceil(widths.length / Math.max(1, columns));
}

/** Draws a figure again for the width that it has now. */
function redraw(target) {
  const width = target.clientWidth || 600;
  const { traces, layout: given } = target.figure;
  const { name, about, note, ...layout } = typeof given === "function" ? given(width) : given;
  // A page of synthetic data says so in `data-figure-note`, and every saved figure then does too.
  const details = [about, note, document.body.dataset.figureNote].filter(Boolean).join(" · ").replace(/^./, (first) => first.toUpperCase());
  const lines = [...wrapped(name ?? "", width - 62, "bold").map((line) => `<b>${line}</b>`), ...wrapped(details, width - 12)];
  const top = 10 + 16 * lines.length;
  const margin = { l: 56, r: 12, t: 4, b: 44, ...layout.margin };
  const bottom = layout.showlegend ? legendHeight(traces, width - margin.l - margin.r) : 0;
  const height = layout.height + top + bottom;
  target.style.height = `${height}px`;
  Object.assign(target.figure, { width, file: [name, about].join(" ").replaceAll(/[^\p{L}\p{N}_]+/gu, " ").trim().replaceAll(" ", "-").slice(0, 120) });
  return Plotly.react(target, traces, {
    font: { family: fontFamily(), size: 12, color: "#1d2733" }, showlegend: false, legend: LEGEND, hovermode: "closest", dragmode: false,
    title: { text: lines.join("<br>"), font: { size: 12 }, x: 0, xanchor: "left", y: 1, yanchor: "top", pad: { t: 15, l: 2 } },
    ...layout, width, height, margin: { ...margin, t: margin.t + top, b: margin.b + bottom },
  }, { displayModeBar: false });
}

const hasResized = (target) => target.data && target.clientWidth && target.clientWidth !== target.figure.width;

function saveButton(target) {
  const button = Object.assign(element("button", "save", "Save"), { type: "button", title: "Save this figure as SVG" });
  button.onclick = () => Plotly.downloadImage(target, { format: "svg", filename: target.figure.file || "figure", width: null, height: null });
  return button;
}

/**
 * Draws a figure that fits its place and has a button to save it.
 *
 * `layout` is Plotly's, or a function from the width to it. It also holds the figure's `name`, what
 * it is `about`, and any `note`. These head the figure, and the first two name its file.
 */
function draw(target, traces, layout) {
  const isNew = !target.figure;
  target.figure = { traces, layout };
  target.classList.add("figure");
  const drawn = redraw(target);
  if (!target.querySelector(".save")) target.append(saveButton(target));
  if (isNew) new ResizeObserver(() => requestAnimationFrame(() => hasResized(target) && redraw(target))).observe(target);
  return drawn;
}

/** Empties a place of its figures, and frees what Plotly keeps for them. */
function emptied(place) {
  for (const old of place.querySelectorAll(".figure")) Plotly.purge(old);
  place.replaceChildren();
  return place;
}

const newPlace = (parent) => parent.appendChild(element("div"));

/** Two axes with one range that holds the points, and the line of equality. */
function equalAxes(points, xTitle, yTitle) {
  const [from, to] = paddedRange(points.flatMap(({ x, y }) => [x, y]));
  return {
    xaxis: axis(xTitle, { range: [from, to], nticks: 6, tickangle: 0 }),
    yaxis: axis(yTitle, { range: [from, to], nticks: 6 }),
    shapes: [{ type: "line", x0: from, y0: from, x1: to, y1: to, layer: "below", line: { color: GREY, width: 1 } }],
  };
}

const dots = (color, howMany) => (howMany > 400 ? { color, size: 4, opacity: 0.45 } : { color, size: 7, opacity: 0.7 });

/** An offset from -0.25 to 0.25 that keeps a row's points from hiding each other. */
const scattered = (at) => 0.5 * ((at * 0.618034) % 1) - 0.25;
