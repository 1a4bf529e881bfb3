// The table of features. It filters and sorts plain objects, and draws one page of them.

const PAGE_ROWS = 12;
const NO_ESTIMATE = {
  no_retest: "no retest", no_values: "no values", too_little_data: "too little data",
  constant: "constant", not_converged: "no fit",
};

function tableColumns({ strata, estimates }, showSeries) {
  function aboutFeature({ feature, stratum, status }) {
    const about = [feature.category, spellOut(feature.description)].filter(Boolean).join(" · ");
    const series = stratum == null ? [...feature.plotted.values()][0] : feature.plotted.get(stratum);
    const plots = series && showSeries ? Object.assign(element("a", "", "Show its plots"), { href: "#plots", onclick: () => void showSeries(series) })
      : element("span", "elsewhere", "Plots: run ", element("kbd", "", "speechmart review"), ", then Explore");
    return [...featureName(feature), element("small", "", about, " ", status === "no_values" ? "" : plots)];
  }
  function aboutIcc({ icc, low, high, isGood, status }) {
    if (status) return [element("span", "quiet", NO_ESTIMATE[status] ?? status)];
    return [`${isGood ? "✓ " : ""}${fixed(icc)}`, element("small", "", low == null ? "" : `${fixed(low)}–${fixed(high)}`)];
  }
  function aboutStratum({ stratum, n }) {
    if (stratum == null) return [];
    const { task, cohort, doubt } = strata[stratum];
    return [task, element("small", "", `${cohort}, n\u00a0=\u00a0${n ?? 0}${doubt ? `, ${doubt}` : ""}`)];
  }
  const numeric = (title, name, format) => ({ title, className: "n", key: (row) => row[name], cell: (row) => [row[name] == null ? "–" : format(row[name])] });
  const feature = { title: "Feature", className: "feature", key: (row) => row.feature.name, cell: aboutFeature };
  if (!estimates.length) return [feature, { title: "Unit", key: (row) => row.feature.unit, cell: (row) => [row.feature.unit ?? ""] }];
  return [
    { ...numeric("Rank", "rank", count), className: "" }, feature,
    { title: "Task, cohort", key: (row) => strata[row.stratum]?.label, cell: aboutStratum },
    { ...numeric("ICC", "icc"), cell: aboutIcc, isBestHigh: true },
    numeric("WSCV (%)", "wscv", number), numeric("SEM", "sem", number),
    { ...numeric("MDC", "mdc"), cell: (row) => [number(row.mdc), element("small", "", row.feature.unit ?? "")] },
  ];
}

/** Rows with no value come last either way, and ties keep the order of the evidence. */
function sortedBy(rows, key, sign) {
  const keyed = rows.map((row) => ({ row, value: key(row) }));
  const known = keyed.filter(({ value }) => value != null);
  for (const each of known) each.value = each.value.toLowerCase?.() ?? each.value;
  known.sort((a, b) => sign * ((a.value > b.value) - (a.value < b.value)));
  return [...known, ...keyed.filter(({ value }) => value == null)].map(({ row }) => row);
}

/** On a narrow screen a row becomes a card, in which each cell shows its column's heading. */
function labelCells(table) {
  const titles = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  for (const cell of table.querySelectorAll("td")) cell.dataset.label = titles[cell.cellIndex];
}

function showTable(data, showSeries) {
  const { catalog, strata, estimates } = data;
  const table = byId("feature-table");
  const [search, sets, picker, onlyGood] = ["search", "table-set", "table-stratum", "only-good"].map(byId);
  const columns = tableColumns(data, showSeries);
  const estimated = new Set(estimates.map((row) => row.feature));
  const everything = estimates.concat(catalog.filter((feature) => !estimated.has(feature)).map((feature) => ({ feature })));
  const showRows = pager("feature-pager", PAGE_ROWS, "Rows", (rows) => {
    const cells = (row) => columns.map((column) => element("td", column.className, ...column.cell(row)));
    table.tBodies[0].replaceChildren(...rows.map((row) => element("tr", "", ...cells(row))));
    labelCells(table);
  });
  // A row with no estimate has no task of its own, and is found by any in which it is plotted.
  const tasksOf = ({ stratum, feature }) => strata[stratum]?.words ?? [...feature.plotted.keys()].map((at) => strata[at].words).join(" ");
  let sorted = sortedBy(everything, (row) => row.feature.isInterpretable, -1);

  function filter() {
    const matches = matcher(search.value);
    const [set, stratum, needsGood] = [sets.value, picker?.value ? Number(picker.value) : null, onlyGood?.checked];
    showRows(sorted.filter((row) => (
      (!set || row.feature.set === set) && (stratum === null || row.stratum === stratum) && (!needsGood || row.isGood)
      && matches(row.feature, tasksOf(row))
    )));
  }

  const headings = columns.map(({ title, className, key, isBestHigh }) => {
    const heading = element("th", className, element("button", "", title));
    heading.onclick = () => {
      const was = heading.getAttribute("aria-sort");
      const isDescending = was ? was === "ascending" : isBestHigh;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
      sorted = sortedBy(everything, key, isDescending ? -1 : 1);
      filter();
    };
    return heading;
  });
  table.tHead.append(element("tr", "", ...headings));
  picker?.append(...stratumOptions(strata, new Set(estimates.map((row) => row.stratum))));
  search.oninput = sets.onchange = filter;
  if (picker) picker.onchange = onlyGood.onchange = filter;
  filter();
}
