// The embedded data, and what every part of the page shares.
"use strict";

const byId = (id) => document.getElementById(id);

/** Strings among the children become text, never markup. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const naturally = new Intl.Collator("en", { numeric: true }).compare;
const count = (value) => value.toLocaleString("en");
const fixed = (value) => (value == null ? "–" : value.toFixed(2));

function number(value) {
  if (value == null) return "–";
  if (value === 0) return "0";
  const digits = { minimumSignificantDigits: 3, maximumSignificantDigits: 3 };
  const isPlain = Math.abs(value) >= 1e-4 && Math.abs(value) < 1e7;
  return (isPlain ? value.toLocaleString("en", digits) : value.toExponential(2)).replaceAll("-", "−");
}

function featureName({ name, set, fidelity }) {
  const tag = fidelity ? [" ", element("span", "tag", `fidelity: ${fidelity}`)] : [];
  return [element("code", "", name), " ", element("span", "tag", set), ...tag];
}

/** Returns a function that takes a list, and hands it to `show` a page at a time. */
function pager(id, size, noun, show) {
  const [status, previous, next] = byId(id).children;
  let items, start;
  function turn(to) {
    start = to;
    const end = Math.min(start + size, items.length);
    status.textContent = end ? `${noun} ${count(start + 1)}–${count(end)} of ${count(items.length)}` : "Nothing matches.";
    previous.disabled = start === 0;
    next.disabled = end === items.length;
    previous.hidden = next.hidden = items.length <= size;
    return show(items.slice(start, end));
  }
  previous.onclick = () => turn(start - size);
  next.onclick = () => turn(start + size);
  return (list) => {
    items = list;
    return turn(0);
  };
}

async function loadData() {
  const text = atob(byId("data").textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const raw = await new Response(stream).json();

  const catalog = raw.catalog.map(([set, name, category, unit, description, fidelity, paperName], position) => (
    { position, set, name, category, unit, description, fidelity, paperName, plotted: new Map() }
  ));
  const strata = raw.strata.map(([cohort, task, kind]) => {
    const doubt = { within_day: "within one day", undated: "undated sessions" }[kind];
    return { cohort, task, doubt, label: [task, cohort !== "all" && cohort, doubt].filter(Boolean).join(" · ") };
  });
  // These come strongest evidence first.
  const estimates = raw.estimates.map(([feature, stratum, icc, low, high, wscv, sem, mdc, isGood, n, status], rank) => (
    { feature: catalog[feature], stratum, rank: low == null ? null : rank + 1, icc, low, high, wscv, sem, mdc, isGood, n, status }
  ));
  const visits = raw.visits.map(([participant, session, occasion, day, isRetest, isBaseline, isFollowUp, isNewDevice]) => (
    { participant, session, occasion, day, isRetest, isBaseline, isFollowUp, isNewDevice }
  ));
  const series = raw.series.map(([feature, stratum, scale, limit, familiarity, values]) => {
    const people = () => grouped(values.map(([visit, value]) => ({ ...visits[visit], value })), (each) => each.participant);
    const made = { feature: catalog[feature], stratum, isLog: scale === "log", limit, familiarity, people };
    made.feature.plotted.set(stratum, made);
    return made;
  });
  for (const estimate of estimates) {
    const plotted = estimate.feature.plotted.get(estimate.stratum);
    if (plotted) plotted.estimate = estimate;
  }
  const rankOf = (each) => each.estimate?.rank ?? estimates.length + 1;
  series.sort((a, b) => rankOf(a) - rankOf(b));
  return { catalog, strata, estimates, series, spread: raw.spread, models: raw.models };
}

function stratumOptions(strata, numbers) {
  const options = [...numbers].map((at) => new Option(strata[at].label, at));
  return options.sort((a, b) => naturally(a.text, b.text));
}
