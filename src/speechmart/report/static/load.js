// The data that the report carries. features.py and series.py write its arrays.

async function unpacked() {
  const text = atob(byId("data").textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** One feature's values in one task and cohort, in the form that figures.js draws. */
class Series {
  constructor(given) {
    Object.assign(this, given);
  }

  get points() {
    return this.values.map((value, at) => ({ ...this.visits[this.places[at]], value }));
  }

  withIcc() {
    const { feature, task, cohort, points, estimate, doubt } = this;
    const icc = estimate?.icc != null && `ICC ${fixed(estimate.icc)}${estimate.low == null ? "" : ` (${fixed(estimate.low)} to ${fixed(estimate.high)})`}`;
    return { feature, task, cohort, points, note: [icc, doubt, this.note].filter(Boolean).join(" · ") };
  }
}

async function loadData() {
  const raw = await unpacked();
  const catalog = raw.catalog.map(([set, name, category, unit, description, fidelity, paperName, sensor, articulator, isInterpretable]) => (
    { set, name, category, unit, description, fidelity, paperName, sensor, articulator, isInterpretable, plotted: new Map() }
  ));
  const strata = raw.strata.map(([cohort, task, kind, taskKind]) => {
    const doubt = { within_day: "within one day", undated: "undated sessions" }[kind];
    const words = [task, cohort, taskKind, taskKind === "phonation" ? "vowel" : ""].join(" ");
    return { cohort, task, doubt, words, label: [task, cohort !== "all" && cohort, doubt].filter(Boolean).join(" · ") };
  });
  // These come strongest evidence first.
  const estimates = raw.estimates.map(([feature, stratum, rank, icc, low, high, wscv, sem, mdc, isGood, n, status]) => (
    { feature: catalog[feature], stratum, rank, icc, low, high, wscv, sem, mdc, isGood, n, status }
  ));
  const visits = raw.visits.map(([participant, session, occasion, day, isRetest, isBaseline, isFollowUp, isNewDevice, cohort, sex, site, device, scores]) => (
    { participant, session, occasion, day, isRetest, isBaseline, isFollowUp, isNewDevice, cohort, sex, site, device, scores: new Map(scores) }
  ));
  const series = raw.series.map(([at, stratum, scale, limit, familiarity, places, values]) => {
    const [feature, { task, cohort, doubt }] = [catalog[at], strata[stratum]];
    const made = new Series({ feature, stratum, task, cohort, doubt, note: raw.sample, isLog: scale === "log", limit, familiarity, visits, places, values });
    feature.plotted.set(stratum, made);
    return made;
  });
  for (const estimate of estimates) {
    const plotted = estimate.feature.plotted.get(estimate.stratum);
    if (plotted) plotted.estimate = estimate;
  }
  const rankOf = (each) => each.estimate?.rank ?? catalog.length + 1;
  series.sort((a, b) => rankOf(a) - rankOf(b));
  return { catalog, strata, estimates, series, first: raw.first, spread: raw.spread, models: raw.models };
}

function stratumOptions(strata, numbers) {
  const options = [...numbers].map((at) => new Option(strata[at].label, at));
  return options.sort((a, b) => naturally(a.text, b.text));
}
