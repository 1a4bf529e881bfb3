// One recording: hear it, see it, try corrections and decide.

const USUAL_REASONS = ["Background noise", "Another speaker", "Wrong task", "Cut short", "Cough or laugh", "Device fault"];
const MEASURED_AHEAD_S = 60; // a longer recording would keep a worker from the one on show
const saves = []; // what each saved decision replaced, for undo
const answers = new Map();

/** The next recording is asked for ahead of time, and its answers wait here. */
function remembered(name, query) {
  const address = withQuery(name, query);
  if (!answers.has(address)) answers.set(address, get(name, query).catch((error) => {
    answers.delete(address);
    throw error;
  }));
  if (answers.size > 40) answers.delete(answers.keys().next().value);
  return answers.get(address);
}

/** A phrase with a little of what is around it, or else the whole file. */
function firstView({ start_s: start, end_s: end, seconds }) {
  if (start == null) return [0, seconds];
  const margin = Math.max(1, ((end ?? seconds) - start) / 4);
  return [Math.max(0, start - margin), Math.min(seconds, (end ?? seconds) + margin)];
}

const tileOf = (id, { channel }) => (from, to, columns) => remembered("picture", { id, channel, from: from.toFixed(4), to: to.toFixed(4), columns });

async function lookAhead(id, columns) {
  const corrections = correctionsOf(app.decisions.get(id));
  const about = await remembered("recording", { id, ...corrections });
  if (about.no_sound) return;
  const view = firstView(about);
  await tileOf(id, corrections)(...view, columns);
  if (view[1] - view[0] < MEASURED_AHEAD_S) await remembered("measured", { id, ...corrections });
}

/** Returns the decision that this one replaced. */
async function save(id, decision) {
  const before = app.decisions.get(id);
  takeDecisions(await post("decision", { id, ...decision, reviewer: byId("reviewer").value }));
  return before;
}

async function undoSave() {
  if (!saves.length) return tell("There is nothing to undo.");
  const [id, before] = saves.at(-1);
  await save(id, before ?? {});
  saves.pop();
  tell(`Undone. This recording is ${stateOf(id)} again.`);
  readdress("recording", { id });
  return render();
}

async function showRecording(page, { id }) {
  const recording = app.byId.get(id);
  if (!recording) throw new Error("The latest release has no such recording.");
  const saved = app.decisions.get(id);
  const drafts = [correctionsOf(saved)];
  const about = await remembered("recording", { id, ...drafts[0] });
  if (!page.isConnected) return;
  if (!app.order?.includes(id)) app.order = app.overview.queue.map((each) => each.id);
  const place = app.order.indexOf(id);
  const [previous, next] = [app.order[place - 1], app.order[place + 1]];
  const seconds = about.seconds ?? about.movement_file_s ?? 1;
  const picture = new Picture(seconds, null, (start_s, end_s) => correct({ start_s, end_s }));

  const field = (name) => make("input", {
    id: name, type: "number", min: 0, step: "any", placeholder: "auto",
    onchange: ({ target }) => correct({ [name]: target.value === "" ? null : Number(target.value) }),
  });
  const channels = Array.from({ length: about.channels ?? 0 }, (_, at) => String(at + 1));
  const fields = {
    ...Object.fromEntries(CORRECTIONS.map((name) => [name, field(name)])),
    channel: picker("channel", [["", drafts[0].channel ? "auto" : `auto (${about.channel ?? "none"})`], ...channels], "", ({ target }) => correct({ channel: Number(target.value) || null })),
  };
  const reason = make("input", { id: "reason", value: saved?.reason ?? "", placeholder: "Needed to exclude" });
  reason.setAttribute("list", "usual-reasons");
  reason.onkeydown = ({ key }) => {
    if (key === "Enter") reason.isForExcluding ? decide("exclude") : reason.blur();
  };
  const notes = make("p", { id: "notes", className: "caption" });
  const measures = element("div", "", measuresTable(id, about.measures));
  const { cohort, sex, age } = app.overview.people[recording.participant];
  const facts = [!isBlind() && cohort !== "all" && cohort, sex, age != null && `age ${age}`, !isBlind() && about.path, about.text && `“${about.text}”`];
  const reasons = reasonsOf(recording);
  page.append(
    element("div", "title",
      element("h1", "", link("participant", { id: recording.participant }, recording.participant), ` · ${recordingName(recording)}`), stateTag(id),
      element("span", "gap"), link("queue", app.filter, `${count(place + 1)} of ${count(app.order.length)}`),
      action("Previous", "p", () => go("recording", { id: previous }), { disabled: !previous }),
      action("Next", "n", () => go("recording", { id: next }), { disabled: !next, id: "next" })),
    element("p", "caption", [...facts, saved?.reviewer && `decided by ${saved.reviewer} at ${saved.decided_at ?? "an unknown time"}`].filter(Boolean).join(" · ")),
    reasons.length ? element("ul", "reasons", ...reasons.map((text) => element("li", "", text))) : "",
    picture.canvas, about.no_sound ? "" : pictureKey(), notes,
    element("div", "controls",
      action("Play", " ", playOrStop, { id: "play", disabled: Boolean(about.no_sound) }),
      action("Zoom in", "+", () => picture.zoom(0.5)), action("Out", "-", () => picture.zoom(2)), action("All", "0", () => picture.show(0, seconds)),
      action("Trim to selection", "t", trimToSelection),
      action("Start here", "[", () => correct({ start_s: picture.selection[1], end_s: picture.span[1] })),
      action("End here", "]", () => correct({ start_s: picture.span[0], end_s: picture.selection[1] })),
      action("Clear corrections", "c", () => correct(correctionsOf()))),
    element("div", "controls",
      ...["Start (s)", "End (s)", "Lowest pitch (Hz)", "Highest pitch (Hz)", "Channel"].map((text, at) => labelled(text, fields[CORRECTIONS[at]])),
      labelled("Reason", reason, "wide"), make("datalist", { id: "usual-reasons" }, ...USUAL_REASONS.map((text) => new Option(text))),
      action("Keep", "k", () => decide("keep"), { className: "main", id: "keep" }), action("Exclude", "x", () => decide("exclude"), { id: "exclude" }),
      action("Undo", "u", () => (drafts.length > 1 ? (drafts.pop(), refresh()) : undoSave()), { id: "undo" })),
    element("p", "caption", "Drag to select a stretch, or drag a grey handle to trim. ← and → move the cursor, and select with Shift. F goes to the pitch range. Keep saves the corrections and goes on."),
    measures,
  );
  Object.assign(app.keys, {
    "=": app.keys["+"], f: () => fields.pitch_floor_hz.focus(),
    ArrowLeft: ({ shiftKey }) => picture.step(-1, shiftKey), ArrowRight: ({ shiftKey }) => picture.step(1, shiftKey),
  });
  onresize = () => picture.canvas.isConnected && picture.show(...picture.view);

  function trimToSelection() {
    const [start_s, end_s] = picture.stretch;
    picture.selection = [start_s, start_s];
    return end_s > start_s ? correct({ start_s, end_s }) : tell("Select a stretch first, by dragging or with Shift and the arrow keys.");
  }

  function correct(changes) {
    const rounded = Object.entries(changes).map(([name, value]) => [name, value == null ? null : Math.floor(value * 1000 + 1e-6) / 1000]);
    drafts.push({ ...drafts.at(-1), ...Object.fromEntries(rounded) });
    return refresh();
  }

  async function refresh() {
    const draft = drafts.at(-1);
    for (const name of CORRECTIONS) fields[name].value = draft[name] ?? "";
    picture.span = [draft.start_s ?? about.start_s ?? 0, draft.end_s ?? about.end_s ?? seconds];
    if (!about.no_sound) picture.fetchTile = tileOf(id, draft);
    if (draft.channel !== picture.channel) [picture.tiles, picture.channel] = [[], draft.channel];
    measures.firstChild.className = "waiting";
    notes.textContent = "Measuring…";
    await picture.show(...picture.view);
    page.dataset.drawn = id;
    const found = await remembered("measured", { id, ...draft }).catch((error) => ({ notes: [`It cannot be measured like this. ${error.message}`] }));
    if (draft !== drafts.at(-1)) return;
    Object.assign(picture, { parts: found, span: found.span ?? picture.span }).draw();
    notes.textContent = found.notes.filter((note) => !reasons.includes(note)).join(" ");
    measures.replaceChildren(measuresTable(id, about.measures, found.values));
    page.dataset.measured = JSON.stringify(draft);
  }

  async function playOrStop() {
    if (!player.paused) return player.pause();
    const [start, end] = picture.stretch;
    const [spanStart, spanEnd] = picture.span;
    const [from, to] = end > start ? [start, end] : start ? [start, start < spanEnd ? spanEnd : seconds] : [spanStart, spanEnd];
    await play(id, { channel: drafts.at(-1).channel, from, to });
    (function follow() {
      picture.playing = player.paused ? null : from + player.currentTime;
      picture.draw();
      if (!player.paused) requestAnimationFrame(follow);
    })();
  }

  async function decide(decision) {
    if (decision === "exclude" && !reason.value.trim()) {
      Object.assign(reason, { isForExcluding: true }).focus();
      return tell("Say why it is excluded, then press Enter.");
    }
    const isOldReason = decision === "keep" && saved?.decision === "exclude" && reason.value === saved.reason;
    saves.push([id, await save(id, { ...drafts.at(-1), decision, reason: isOldReason ? "" : reason.value })]);
    tell(`${recording.participant} · ${recordingName(recording)} is ${stateOf(id)}. U undoes it.`);
    return next ? go("recording", { id: next }) : render();
  }

  picture.view = firstView({ ...about, seconds });
  await refresh();
  if (next && page.isConnected) lookAhead(next, picture.width).catch(() => {});
}
