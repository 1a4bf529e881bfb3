// The figures of Wang 2018: predicted against actual, and the scores of each choice of inputs.

const PROTOCOLS = {
  speaker: { name: "New speakers", color: BLUE, symbol: "circle" },
  paper: { name: "Paper's protocol: not valid for new speakers", color: RED, symbol: "diamond-open" },
};

function drawProbabilities(target, points, positive, color, layout) {
  const classes = [...new Set(points.map((point) => point.actual_label))].sort();
  const trace = {
    x: points.map((point) => point.probability), mode: "markers", marker: dots(color, points.length),
    y: points.map((point, at) => classes.indexOf(point.actual_label) + scattered(at)), hoverinfo: "text",
    hovertext: points.map((point) => `${plain(point.recording_id)}: ${fixed(point.probability)}`),
  };
  return draw(target, [trace], {
    ...layout, height: 230, shapes: [{ ...GOOD_LINE, x0: 0.5, x1: 0.5 }],
    xaxis: axis(`Probability of ${shortened(positive, 20)}`, { range: [-0.03, 1.03], dtick: 0.25 }),
    yaxis: { ...namesAxis(classes, 90), title: axis("Actual class").title },
  });
}

const aboutModel = (model) => `model ${model.model}, predicting ${model.target}`;

function drawPredictions(grid, model) {
  return Promise.all(model.protocols.map((protocol) => {
    const { name, color } = PROTOCOLS[protocol];
    const layout = { name, about: `Held-out predictions · ${aboutModel(model)}` };
    const own = model.points.filter((point) => point.protocol === protocol);
    if (model.positive_label != null) return drawProbabilities(newPlace(grid), own, model.positive_label, color, layout);
    const trace = {
      x: own.map((point) => point.actual), y: own.map((point) => point.predicted), mode: "markers", marker: dots(color, own.length),
      hoverinfo: "text", hovertext: own.map((point) => `${plain(point.recording_id)}<br>${number(point.actual)} → ${number(point.predicted)}`),
    };
    const titles = ["Actual", "Predicted"].map((text) => `${text} ${shortened(model.target, 36)}`);
    const spanned = model.points.map((point) => ({ x: point.actual, y: point.predicted }));
    return draw(newPlace(grid), [trace], { ...layout, height: 370, ...equalAxes(spanned, ...titles) });
  }));
}

/** One metric, for each choice of inputs and each baseline. */
function drawInputs(target, model, metric) {
  const scores = model.scores.filter((row) => row.level === model.level && row.value != null);
  const names = [...new Set(scores.map((row) => row.label))];
  const traces = model.protocols.map((protocol, at) => {
    const own = scores.filter((row) => row.metric === metric && row.protocol === protocol);
    const { name, color, symbol } = PROTOCOLS[protocol];
    const reach = (end, sign) => own.map((row) => Math.max(0, sign * ((row[end] ?? row.value) - row.value)));
    return {
      name, mode: "markers", marker: { color, symbol, size: 8 }, x: own.map((row) => row.value),
      y: own.map((row) => names.indexOf(row.label) + 0.32 * (at - (model.protocols.length - 1) / 2)),
      error_x: { array: reach("high", 1), arrayminus: reach("low", -1), color, width: 0, thickness: 1.3 },
      hoverinfo: "text", hovertext: own.map((row) => `${number(row.value)}<br>${name}`),
    };
  });
  const label = model.metrics[metric];
  return draw(target, traces, {
    name: `${label} by ${model.level}, for each choice of inputs`, about: aboutModel(model), note: "95% intervals",
    height: 50 + 36 * names.length, margin: { l: 20 }, showlegend: true,
    xaxis: axis(`${label} (${metric === "rmse" ? "lower" : "higher"} is better)`, { tickangle: 0, nticks: 6 }), yaxis: namesAxis(names, 120),
  });
}

async function showModels({ models }) {
  for (const [at, model] of models.entries()) {
    const article = byId(`model-${at}`);
    const grid = article.querySelector(".predictions");
    if (grid) await drawPredictions(grid, model);
    for (const metric of Object.keys(model.metrics).slice(0, 2)) await drawInputs(newPlace(article.querySelector(".inputs")), model, metric);
  }
}
