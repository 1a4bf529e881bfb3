// The recordings, most doubtful first.

const QUEUE_ROWS = 50;
const STATES = ["undecided", "kept", "corrected", "excluded"];

/** The problems that were found, and why the recording is left out if none of them says so. */
function reasonsOf({ reasons, left_out: leftOut }) {
  const texts = reasons.map(([, text]) => (text === leftOut ? `Left out. ${text}` : text));
  return leftOut && !texts.includes(`Left out. ${leftOut}`) ? [`Left out. ${leftOut}`, ...texts] : texts;
}

function filtered({ participant, task, reason, state }) {
  return app.overview.queue.filter((each) => (!participant || each.participant === participant)
    && (!task || each.task === task)
    && (!reason || each.reasons.some(([code]) => reason === "any" || code === reason))
    && (!state || stateOf(each.id) === state));
}

function showQueue(page, query) {
  const { queue } = app.overview;
  const choices = {
    participant: distinct(queue.map((each) => each.participant)),
    task: distinct(queue.map((each) => each.task)),
    reason: [["any", "any doubt"], ...distinct(queue.flatMap((each) => each.reasons.map(([code]) => code))).map((code) => [code, spoken(code)])],
    state: STATES,
  };
  const pickers = Object.entries(choices).map(([name, values]) => picker(`filter-${name}`, [["", "all"], ...values], query[name], update));
  const listed = table("queue-table", ["Recording", "Why listen", "State"], []);
  const doubtful = queue.filter((each) => each.reasons.length);
  const left = doubtful.filter((each) => stateOf(each.id) === "undecided").length;
  page.append(
    element("h1", "", "Queue"),
    element("p", "caption", `With a reason to listen: ${count(doubtful.length)} of ${count(queue.length)} recordings. Still undecided: ${count(left)}. Doubt alone leaves nothing out.`),
    element("div", "controls",
      ...Object.keys(choices).map((name, at) => labelled(name[0].toUpperCase() + name.slice(1), pickers[at])),
      action("Start listening", "n", start, { className: "main" })),
    listed,
    make("p", { id: "queue-pager", className: "pager" }, element("span"), element("button", "", "Previous"), element("button", "", "Next")),
  );
  const show = pager("queue-pager", QUEUE_ROWS, "Recordings", (some) => listed.tBodies[0].replaceChildren(...some.map((each) => row(
    link("recording", { id: each.id }, `${each.participant} · ${recordingName(each)}`),
    reasonsOf(each).map((text) => element("p", "", text)),
    stateTag(each.id),
  ))));

  function start() {
    const id = app.order.find((each) => stateOf(each) === "undecided") ?? app.order[0];
    if (id) go("recording", { id });
  }

  function update() {
    app.filter = Object.fromEntries(Object.keys(choices).map((name, at) => [name, pickers[at].value]));
    const shown = filtered(app.filter);
    app.order = shown.map((each) => each.id);
    readdress("queue", app.filter);
    show(shown);
  }
  update();
}
