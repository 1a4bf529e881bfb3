// Any feature's figures. A click on a point plays its recording.

const RESULTS = 80;
const READABLE_SETS = ["clinical", "aligned", "kinematics", "praat", "egemaps"];

async function loadCatalog() {
  const rank = ({ set }) => (READABLE_SETS.indexOf(set) + 1 || READABLE_SETS.length + 1);
  return (await get("catalog")).sort((a, b) => rank(a) - rank(b));
}

function estimateText({ cohort, icc, icc_low: low, icc_high: high, grade_range: grade, status, retest_kind: kind }) {
  const whose = cohort === "all" || isBlind() ? "" : `${cohort}: `;
  const doubt = { within_day: ", within one day", undated: ", over undated sessions" }[kind] ?? "";
  return icc == null ? `${whose}no ICC (${spoken(status)}).` : `${whose}ICC ${fixed(icc)} (${fixed(low)} to ${fixed(high)}), ${grade}${doubt}.`;
}

async function showFeature(place, query) {
  const [found] = await Promise.all([get("feature", { set: query.set, name: query.name, task: query.task }), loadPlotly()]);
  if (!place.isConnected) return;
  const scores = grouped(isBlind() ? [] : found.scores, (score) => JSON.stringify(score.slice(0, 2)));
  const points = found.points.map((point) => ({
    ...app.overview.people[point.participant], ...point,
    scores: new Map(scores.get(JSON.stringify([point.participant, point.session]))?.map((score) => score.slice(2))),
  }));
  const series = { feature: found.feature, task: found.task, points };
  const varies = (column) => distinct(points.map((point) => point[column])).length > 1;
  const columns = [!isBlind() && "cohort", "sex", "site", "device"].filter((column) => column && varies(column));
  const scoreNames = distinct(points.flatMap((point) => [...point.scores.keys()]));
  const pickers = {
    task: picker("task", found.tasks, found.task, ({ target }) => go("explore", { ...query, task: target.value })),
    colour: picker("colour", [...columns, ["none", "nothing"]], query.colour, drawAll),
    score: picker("score", scoreNames, query.score, drawAll),
  };
  const heard = make("p", { id: "heard", className: "caption" }, "Click a point to hear its recording.");
  const grid = element("div", "figures");
  place.append(
    element("h1", "", ...featureName(found.feature)),
    element("p", "caption", [spellOut(found.feature.description), ...found.estimates.map(estimateText)].join(" ")),
    element("div", "controls", labelled("Task", pickers.task), labelled("Colour by", pickers.colour), scoreNames.length ? labelled("Score", pickers.score) : ""),
    heard, grid,
  );

  async function drawAll() {
    readdress("explore", Object.assign(query, { task: found.task, colour: pickers.colour.value, score: pickers.score.value }));
    const colourBy = query.colour === "none" ? null : query.colour;
    const options = { colourBy, groupBy: columns[0] ?? "none", measure: query.score, onPick: (point) => hear(point.recording, heard) };
    emptied(grid);
    for (const figure of [drawRetest, drawOverTime, drawGroups, drawAgainstScore]) {
      const target = grid.appendChild(element("div"));
      if (await figure(target, series, options) === false) target.remove();
    }
    if (!grid.children.length) grid.append(element("p", "", "This feature has no repeated sessions, groups or scores to plot."));
    place.dataset.drawn = query.name;
  }
  await drawAll();
}

async function showExplore(page, query) {
  const search = make("input", { id: "search", type: "search", value: query.q ?? "", placeholder: "jitter, pause, tongue tip…" });
  const results = make("div", { id: "results" });
  const feature = make("div", { id: "feature" });
  const side = element("div", "", labelled("Find a feature", search));
  page.append(element("div", "explore", side, feature));
  app.keys["/"] = () => search.focus();
  if (query.name) await showFeature(feature, query);
  else feature.append(element("p", "", "Choose a feature to see how it repeats, how it changes, and how it relates to groups and scores."));
  const catalog = await (app.catalog ??= loadCatalog());
  if (!page.isConnected) return;
  const sets = picker("set", [["", "all sets"], ...distinct(catalog.map((each) => each.set))], query.in, list);
  side.append(element("div", "controls", labelled("In", sets)), results);

  function list() {
    readdress("explore", Object.assign(query, { q: search.value, in: sets.value }));
    const matches = matcher(search.value);
    const found = catalog.filter((each) => (!sets.value || each.set === sets.value) && (!search.value || matches(each, each.tasks ?? "")));
    const more = found.length > RESULTS ? `And ${count(found.length - RESULTS)} more. Add a word to narrow it.` : "";
    results.replaceChildren(...found.slice(0, RESULTS).map((each) => Object.assign(
      link("explore", { ...query, set: each.set, name: each.name }, ...featureName(each), element("small", "", spellOut(each.description))),
      { ariaCurrent: each.name === query.name && each.set === query.set ? "page" : null },
    )), element("p", "caption", found.length ? more : "Nothing matches."));
  }
  search.oninput = list;
  list();
  if (!query.name) search.focus();
  loadPlotly();
}
