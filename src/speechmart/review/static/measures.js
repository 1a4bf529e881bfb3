// A recording's main measures: as published, with the corrections tried, and in other sessions.

function strip(others, published, tried) {
  const svg = (tag, attributes) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  };
  const own = [[published, BLUE], [tried, RED]].filter(([value]) => typeof value === "number");
  const [low, high] = paddedRange([...others, ...own.map(([value]) => value)]);
  const dot = (value, r, fill) => svg("circle", { cx: `${100 * (value - low) / (high - low)}%`, cy: 9, r, fill });
  const picture = svg("svg", { "aria-hidden": true });
  picture.append(...others.map((value) => dot(value, 3, "rgba(92,104,117,0.45)")), ...own.map(([value, fill]) => dot(value, 4.5, fill)));
  return picture;
}

/** `values` has each measure's number, or the reason why it has none. */
function measuresTable(id, measures, values = {}) {
  const { session, task, item } = app.byId.get(id);
  const known = new Map(measures.map((each) => [`${each.set}.${each.name}`, each]));
  const cell = (value, className = "") => element("td", `n ${typeof value === "string" ? "" : "number"} ${className}`, typeof value === "string" ? value : number(value));
  const rows = [...new Set([...known.keys(), ...Object.keys(values)])].flatMap((key) => {
    const { set, name = key.slice(key.indexOf(".") + 1), unit, description, points = [] } = known.get(key) ?? {};
    const published = points.find((point) => point.recording === id)?.value;
    const others = points.filter((point) => point.item === item && point.session !== session).map((point) => point.value);
    const tried = values[key];
    if (!known.has(key) && typeof tried !== "number") return [];
    const isChanged = key in values && (typeof tried === "number" ? number(tried) !== number(published) : published != null);
    const title = set ? link("explore", { set, name, task }, name) : name;
    return row(
      [title, element("small", "", withUnit(spellOut(description).replace(/\.$/, ""), { unit }))],
      cell(published), cell(tried, `tried ${isChanged ? "changed" : ""}`),
      element("td", "n number", distinct([Math.min(...others), Math.max(...others)].filter(Number.isFinite).map(number)).length > 1
        ? `${number(Math.min(...others))} to ${number(Math.max(...others))}` : number(others[0])),
      others.length ? strip(others, published, isChanged ? tried : null) : "",
    );
  });
  const heads = ["Published", "As set here", "Other sessions"].map((text) => element("th", "n", text));
  return table("measures", ["Measure", ...heads, ""], rows);
}
