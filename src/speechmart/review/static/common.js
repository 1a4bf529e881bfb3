// What all of the app's pages share. Users' text only ever becomes text nodes.

const app = { overview: null, byId: new Map(), decisions: new Map(), keys: {} };
const isBlind = () => byId("blind").checked;

function withQuery(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The app has stopped. Start it again with `speechmart review`.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const get = (name, query) => request(withQuery(`api/${name}`, query));
const post = (name, body = {}) => request(`api/${name}`, { method: "POST", body: JSON.stringify(body) });

function tell(text, isError = false) {
  const box = Object.assign(byId("message"), { textContent: text, hidden: false, className: isError ? "error" : "" });
  clearTimeout(box.timer);
  box.timer = setTimeout(() => (box.hidden = true), isError ? 20000 : 5000);
}

const make = (tag, properties, ...children) => Object.assign(element(tag, "", ...children), properties);
const link = (page, query, ...children) => make("a", { href: withQuery(`#/${page}`, query) }, ...children);
const go = (page, query) => (location.hash = withQuery(`#/${page}`, query));
/** Changes the address of the page that is showing, without drawing it again. */
const readdress = (page, query) => history.replaceState(null, "", withQuery(`#/${page}`, query));
const labelled = (text, control, className = "") => element("label", className, text, control);
const row = (...cells) => element("tr", "", ...cells.map((cell) => (cell?.tagName === "TD" ? cell : element("td", "", ...[cell ?? ""].flat()))));

function table(id, heads, rows) {
  const head = element("tr", "", ...heads.map((text) => (text.tagName ? text : element("th", "", text))));
  return make("table", { id }, element("thead", "", head), element("tbody", "", ...rows));
}

/** A button whose key works anywhere on the page. */
function action(text, key, onclick, properties = {}) {
  const button = make("button", { onclick: () => onclick(), ...properties }, text, key ? element("kbd", "", key === " " ? "space" : key) : "");
  if (key) app.keys[key] = () => button.disabled || onclick();
  return button;
}

/** `choices` are values, or pairs of a value and its text. */
function picker(id, choices, value, onchange) {
  const options = choices.map((choice) => (Array.isArray(choice) ? new Option(choice[1], choice[0]) : new Option(choice, choice)));
  const select = make("select", { id, onchange }, ...options);
  if (options.some((option) => option.value === value)) select.value = value;
  return select;
}

const distinct = (values) => [...new Set(values)].filter((value) => value != null).sort(naturally);
const spoken = (code) => code.replaceAll("_", " ");
const taskName = ({ task, item, take }) => [task, item !== "1" && item, take !== "1" && `take ${take}`].filter(Boolean).join(" ");
const recordingName = (recording) => `session ${recording.session} · ${taskName(recording)}`;

const CORRECTIONS = ["start_s", "end_s", "pitch_floor_hz", "pitch_ceiling_hz", "channel"];
const correctionsOf = (decision) => Object.fromEntries(CORRECTIONS.map((name) => [name, decision?.[name] ?? null]));

function stateOf(id) {
  const decision = app.decisions.get(id);
  if (!decision) return "undecided";
  if (decision.decision === "exclude") return "excluded";
  return CORRECTIONS.some((name) => decision[name] != null) ? "corrected" : "kept";
}

function stateTag(id) {
  const state = stateOf(id);
  return element("span", `tag state ${{ undecided: "", excluded: "exclude" }[state] ?? "keep"}`, state);
}

function takeDecisions({ decisions, waiting }) {
  app.decisions = new Map(Object.entries(decisions));
  if (!byId("run").disabled) byId("run").textContent = waiting ? `Apply ${count(waiting)} decision${waiting === 1 ? "" : "s"}` : "Run the study";
  byId("run").className = waiting ? "main" : "";
}

const player = new Audio();
function play(id, query) {
  player.src = withQuery("api/audio", { id, ...query });
  return player.play().catch((error) => error.name === "AbortError" || tell("This recording cannot be played.", true));
}

/** For a point in a figure: plays its recording as it was measured, and offers to open it. */
async function hear(id, place) {
  const corrections = correctionsOf(app.decisions.get(id));
  const recording = app.byId.get(id);
  place.replaceChildren("Playing ", link("recording", { id }, `${recording.participant} · ${recordingName(recording)}`), ". Follow the link to correct it.");
  const about = await get("recording", { id, ...corrections });
  if (about.no_sound) place.append(` ${about.no_sound}`);
  else await play(id, { ...corrections, from: about.start_s, to: about.end_s });
}

let plotly;
/** Plotly takes a moment to load, and the queue and the recordings do without it. */
const loadPlotly = () => (plotly ??= new Promise((onload) => document.head.append(make("script", { src: "plotly.js", onload }))));
