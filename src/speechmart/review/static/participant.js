// One participant: their sessions, what is missing, their main measures and their predictions.

const MEASURES_SHOWN = 6;

function predictionText({ predicted, low, high, probability, label }) {
  if (label != null) return `${label} (probability of the positive class ${fixed(probability)})`;
  return low == null ? number(predicted) : `${number(predicted)} (${number(low)} to ${number(high)})`;
}

async function showParticipant(page, query) {
  const { id } = query;
  const [found] = await Promise.all([get("participant", { id }), loadPlotly()]);
  if (!page.isConnected) return;
  const { cohort, sex, age, site } = app.overview.people[id];
  const facts = [!isBlind() && cohort !== "all" && cohort, sex, age != null && `age ${age}`, site && `site ${site}`];
  const sessions = found.sessions.map(({ session, date, day, recordings, scores }) => row(
    session, date ?? (day == null ? "" : `day ${day}`),
    (recordings ?? []).flatMap((each) => [
      link("recording", { id: each.id }, taskName(each)), each.left_out ? element("span", "quiet", " (left out)") : "", ", ",
    ]).slice(0, -1),
    ...(isBlind() ? [] : [(scores ?? []).map((score) => score.join(" ")).join(", ")]),
  ));
  const predictions = isBlind() ? [] : found.predictions.map((each) => row(
    [each.model, each.beats_baselines ? "" : element("small", "", "does not beat its baselines")],
    each.session, predictionText(each), each.actual_label ?? number(each.actual),
  ));
  const task = picker("task", distinct(found.measures.map((each) => each.task)), query.task, () => drawAll());
  const heard = make("p", { id: "heard", className: "caption" }, "Click a point to hear its recording.");
  const grid = element("div", "figures");
  const more = action("Show all measures", "", () => drawAll(Infinity));
  page.append(
    element("h1", "", id), element("p", "caption", facts.filter(Boolean).map((fact) => `${fact} · `).join(""), link("queue", { participant: id }, "Their queue")),
    found.missing ? element("p", "notice", `Missing: ${found.missing}`) : element("p", "caption", "Nothing that was expected is missing."),
    element("h2", "", "Main measures over time"), element("div", "controls", labelled("Task", task), more), heard, grid,
    element("h2", "", "Sessions"), table("sessions", ["Session", "When", "Recordings", ...(isBlind() ? [] : ["Scores"])], sessions),
    ...(predictions.length ? [
      element("h2", "", "Predictions"), element("p", "caption", "A scored session is predicted by a model that never heard this speaker."),
      table("predictions", ["Model", "Session", "Predicted", "Actual"], predictions),
    ] : []),
  );

  async function drawAll(most = MEASURES_SHOWN) {
    readdress("participant", { id, task: task.value });
    const measures = found.measures.filter((each) => each.task === task.value);
    more.hidden = measures.length <= most;
    emptied(grid);
    for (const feature of measures.slice(0, most)) {
      const points = feature.points.map((point) => ({ ...point, participant: id }));
      const target = grid.appendChild(element("div"));
      const options = { height: 220, onPick: (point) => hear(point.recording, heard) };
      if (await drawOverTime(target, { feature, task: feature.task, points }, options) === false) target.remove();
    }
    if (!grid.children.length) grid.append(element("p", "", "There is only one session to show. Open a recording for its measures."));
    page.dataset.drawn = id;
  }
  await drawAll();
}
