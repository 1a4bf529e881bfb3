// Shows the page that the address names, and runs the study on request.

const PAGES = { queue: showQueue, recording: showRecording, explore: showExplore, participant: showParticipant };

async function loadRelease() {
  app.overview = await get("overview");
  app.byId = new Map(app.overview.queue.map((each) => [each.id, each]));
  app.catalog = null;
  answers.clear();
  byId("study-name").textContent = app.overview.name;
  if (app.overview.is_synthetic) document.body.dataset.figureNote = "Synthetic data";
  document.title = `${app.overview.name} · speechmart review`;
}

async function render() {
  const [, name, query] = location.hash.match(/^#\/(\w+)\??(.*)/) ?? [];
  const page = make("div", { id: "view" });
  player.pause();
  app.keys = {};
  emptied(byId("page"));
  byId("page").append(page);
  byId("page").focus({ preventScroll: true });
  try {
    // Another tab, or a spreadsheet, may have changed the decisions, and a run the release.
    const latest = await get("decisions");
    if (latest.release !== app.overview?.release) await loadRelease();
    takeDecisions(latest);
    if (page.isConnected) await (Object.hasOwn(PAGES, name) ? PAGES[name] : showQueue)(page, Object.fromEntries(new URLSearchParams(query)));
  } catch (error) {
    page.append(element("p", "notice", error.message));
  }
  page.dataset.ready = "true";
}

async function runStudy() {
  const button = Object.assign(byId("run"), { disabled: true, textContent: "Running…" });
  try {
    let run = await post("run");
    while (run.is_running) {
      await new Promise((resolve) => setTimeout(resolve, 700));
      run = await get("run");
    }
    tell(run.output.trim(), run.failed);
  } finally {
    button.disabled = false;
  }
  // Drawing a recording again would lose the corrections that are being tried.
  if (location.hash.startsWith("#/recording")) takeDecisions(await get("decisions"));
  else await render();
}

function onKey(event) {
  const isTyping = event.target.matches("input:not([type=checkbox]), select");
  if (isTyping && (event.key === "Escape" || (event.key === "Enter" && event.target.type === "number"))) event.target.blur();
  const isPress = event.key === " " && event.target.matches("input, button:focus-visible");
  const act = app.keys[event.key] ?? app.keys[event.key.toLowerCase()];
  if (act && !isTyping && !isPress && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    act(event);
  }
}

addEventListener("unhandledrejection", ({ reason }) => tell(reason.message, true));
addEventListener("keydown", onKey);
addEventListener("hashchange", render);
byId("blind").checked = localStorage.blind === "true";
byId("blind").onchange = () => ((localStorage.blind = isBlind()), render());
byId("reviewer").value = localStorage.reviewer ?? "";
byId("reviewer").oninput = ({ target }) => (localStorage.reviewer = target.value);
byId("run").onclick = runStudy;
render();
