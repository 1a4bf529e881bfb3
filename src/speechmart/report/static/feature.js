// All the plots of one feature, and the pickers that choose it.

/** The best endpoint or else, since it is easier to read than the most repeatable, a familiar feature. */
function firstSeries({ series, first }) {
  const best = series.find(({ cohort, task, feature }) => [cohort, task, feature.set, feature.name].every((each, at) => each === first[at]));
  const familiar = series.filter((each) => each.familiarity).sort((a, b) => a.familiarity - b.familiarity);
  return best ?? familiar.find((each) => each.estimate?.isGood) ?? familiar[0] ?? series[0];
}

/** Fills a picker, which keeps its choice if it can and is hidden if it has no choice to offer. */
function offer(picker, names) {
  const was = picker.value;
  picker.replaceChildren(...names.map((name) => new Option(name, name, false, name === was)));
  picker.parentElement.hidden = names.length < 2;
  return picker.value;
}

function drawFeature(chosen) {
  const { feature, task, cohort, note, points } = chosen;
  const everyone = [...feature.plotted.values()].filter((each) => each.task === task).flatMap((each) => each.points);
  const varies = (column, among) => new Set(among.map((point) => point[column])).size > 1;
  const colour = offer(byId("series-colour"), ["nothing", ...["sex", "site", "device"].filter((column) => varies(column, everyone))]);
  const measure = offer(byId("series-score"), [...new Set(points.flatMap((point) => [...point.scores.keys()]))].sort(naturally));
  const options = { colourBy: colour === "nothing" ? null : colour, groupBy: "cohort", measure };
  const own = { feature, task, cohort, note, points };
  const grid = emptied(byId("feature-plots"));
  const figures = [[drawRetest, chosen.withIcc()], [drawOverTime, own], [drawGroups, { feature, task, note, points: everyone }], [drawAgainstScore, own]];
  return Promise.all(figures.map(([drawOne, series]) => {
    const target = newPlace(grid);
    return drawOne(target, series, options) || target.remove();
  }));
}

/** Sets up the pickers, and returns a function that shows a given series. */
function featureViewer({ series, strata }) {
  const [stratumPicker, featurePicker] = [byId("series-stratum"), byId("series-feature")];
  const byName = (a, b) => b.feature.isInterpretable - a.feature.isInterpretable || naturally(a.feature.set, b.feature.set) || naturally(a.feature.name, b.feature.name);
  const byStratum = grouped([...series].sort(byName), (each) => each.stratum);
  const showPeople = trajectoryViewer();
  let current;

  function show(chosen) {
    current = chosen;
    const { feature, stratum, estimate } = chosen;
    stratumPicker.value = stratum;
    featurePicker.replaceChildren(...byStratum.get(stratum).map((each) => {
      const icc = each.estimate?.icc == null ? "" : ` · ICC ${fixed(each.estimate.icc)}`;
      return new Option(`${each.feature.name} (${each.feature.set})${icc}`, "", false, each === chosen);
    }));
    const caution = estimate?.icc != null && !estimate.isGood ? " Allowing for the number of features tested, it is not shown to repeat well here." : "";
    byId("series-about").replaceChildren(...featureName(feature), ` ${spellOut(feature.description)}${caution}`);
    return Promise.all([drawFeature(chosen), showPeople(chosen)]);
  }

  stratumPicker.append(...stratumOptions(strata, byStratum.keys()));
  stratumPicker.onchange = () => {
    const stratum = Number(stratumPicker.value);
    show(current.feature.plotted.get(stratum) ?? byStratum.get(stratum)[0]);
  };
  featurePicker.onchange = () => show(byStratum.get(current.stratum)[featurePicker.selectedIndex]);
  byId("series-colour").onchange = byId("series-score").onchange = () => drawFeature(current);
  return show;
}
