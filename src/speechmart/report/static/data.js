// Elements, numbers and lists, as both the report and the app show them.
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
const fixed = (value) => (value == null ? "–" : value.toFixed(2).replace(/^-(?=[0.]+$)/, "").replace("-", "−"));

const THREE_DIGITS = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });

function number(value) {
  if (value == null) return "–";
  if (value === 0) return "0";
  const isPlain = Math.abs(value) >= 1e-4 && Math.abs(value) < 1e7;
  return (isPlain ? THREE_DIGITS.format(value) : value.toExponential(2)).replaceAll("-", "−");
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
