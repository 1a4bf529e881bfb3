// A recording's waveform and spectrogram, with what was measured drawn over them.

const LOOK = {
  speech: ["Speech", "#009E73"], pauses: ["Pause", "#E69F00"], steady: ["Steady part", "#0072B2"],
  dropouts: ["Drop-out", "#CC79A7"], nuclei: ["Syllable", "#1d2733"], pitch: ["Pitch", "#D55E00"],
};
const LANES = { words: 20, parts: 20, wave: 96, spectrogram: 170, trace: 46, axis: 20 };
const SHORTEST_VIEW_S = 0.05;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

class Picture {
  /** `fetchTile(from, to, columns)` gets a stretch's picture. `onTrim` hears of a dragged edge. */
  constructor(seconds, fetchTile, onTrim) {
    Object.assign(this, { seconds, fetchTile, onTrim, view: [0, seconds], span: [0, seconds], selection: [0, 0], parts: {}, tiles: [] });
    this.canvas = make("canvas", { id: "picture", role: "img", ariaLabel: "Waveform, spectrogram and pitch" });
    this.canvas.onpointerdown = (event) => this.drag(event);
    this.canvas.onpointermove = (event) => (this.canvas.style.cursor = this.edgeAt(event) < 0 ? "" : "ew-resize");
    this.canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX / this.width);
      else this.zoom(Math.exp(clamp(event.deltaY, -100, 100) / 300), this.timeAt(event));
    }, { passive: false });
  }

  get length() { return this.view[1] - this.view[0]; }
  get stretch() { return this.selection.toSorted((a, b) => a - b); }
  x(time) { return (time - this.view[0]) / this.length * this.width; }
  timeAt({ clientX }) { return clamp(this.view[0] + (clientX - this.canvas.getBoundingClientRect().left) / this.width * this.length, 0, this.seconds); }
  edgeAt(event) { return this.span.findIndex((time) => Math.abs(this.x(time) - this.x(this.timeAt(event))) < 8); }

  drag(start) {
    const edge = this.edgeAt(start);
    const before = this.span.join();
    if (edge < 0) this.selection = [this.timeAt(start), this.timeAt(start)];
    const move = (event) => {
      if (edge < 0) this.selection[1] = this.timeAt(event);
      else this.span = this.span.with(edge, this.timeAt(event));
      this.draw();
    };
    addEventListener("pointermove", move);
    addEventListener("pointerup", () => {
      removeEventListener("pointermove", move);
      if (edge >= 0 && this.span.join() !== before) this.onTrim(...this.span.toSorted((a, b) => a - b));
    }, { once: true });
    this.draw();
  }

  zoom(factor, around = this.selection[1] ? clamp(this.selection[1], ...this.view) : this.view[0] + this.length / 2) {
    const length = clamp(this.length * factor, Math.min(SHORTEST_VIEW_S, this.seconds), this.seconds);
    const from = around - (around - this.view[0]) * length / this.length;
    return this.show(from, from + length);
  }

  pan(share) { return this.show(...this.view.map((time) => time + share * this.length)); }

  /** Moves the cursor by a hundredth of the view, or extends the selection. */
  step(direction, extend) {
    const time = clamp(clamp(this.selection[1], ...this.view) + direction * this.length / 100, 0, this.seconds);
    this.selection = [extend ? this.selection[0] : time, time];
    if (time < this.view[0] || time > this.view[1]) this.pan(direction / 2);
    else this.draw();
  }

  /** The old tiles are stretched at once, and a sharp one follows. */
  async show(from, to) {
    const length = Math.min(to - from, this.seconds);
    const start = clamp(from, 0, this.seconds - length);
    this.view = [start, start + length];
    this.draw();
    if (this.isFetching || !this.fetchTile) return;
    for (let wanted; wanted !== this.view && this.width;) {
      [wanted, this.isFetching] = [this.view, true];
      const tile = await this.fetchTile(...wanted, this.width).finally(() => (this.isFetching = false));
      const widest = this.tiles.filter((old) => old.end - old.start > tile.end - tile.start).slice(0, 1);
      this.tiles = [...widest, withImage(tile)];
      this.draw();
    }
  }

  draw() {
    const traces = this.parts.traces ?? [];
    const lanes = [...(this.fetchTile ? ["words", "parts", "wave", "spectrogram"] : []), ...traces.map(() => "trace"), "axis"];
    const height = lanes.reduce((sum, lane) => sum + LANES[lane], 0);
    const { canvas } = this;
    if (!(this.width = canvas.clientWidth)) return;
    [canvas.width, canvas.height, canvas.style.height] = [this.width * devicePixelRatio, height * devicePixelRatio, `${height}px`];
    const pen = this.pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    [pen.font, pen.textBaseline] = ["12px sans-serif", "middle"];
    let [top, trace] = [0, 0];
    for (const lane of lanes) {
      pen.save();
      pen.translate(0, top);
      this[`${lane}Lane`](LANES[lane], lane === "trace" && traces[trace++]);
      pen.restore();
      top += LANES[lane];
    }
    const bottom = height - LANES.axis;
    for (const outside of [[0, this.span[0]], [this.span[1], this.seconds]]) this.box(outside, 0, bottom, "rgba(92,104,117,0.35)");
    this.box(this.stretch, 0, bottom, "rgba(86,180,233,0.3)");
    this.mark(this.selection[1], 0, bottom, 1, BLUE);
    for (const time of this.span) {
      this.mark(time, 0, bottom, 2, GREY);
      this.mark(time, 68, 40, 12, GREY);
    }
    if (this.playing != null) this.mark(this.playing, 0, bottom, 2, RED);
  }

  box([from, to], top, height, colour) {
    if (to < this.view[0] || from > this.view[1]) return;
    this.pen.fillStyle = colour;
    this.pen.fillRect(this.x(from), top, this.x(to) - this.x(from), height);
  }

  mark(time, top, height, width, colour) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(this.x(time) - width / 2, top, width, height);
  }

  label(text, x, y, align = "left", colour = GREY) {
    Object.assign(this.pen, { textAlign: align, fillStyle: colour, strokeStyle: "#fff", lineWidth: 4, lineJoin: "round" });
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }

  wordsLane(height) {
    for (const { start_s: from, end_s: to, label } of this.parts.words ?? []) {
      this.box([from, to - this.length / this.width], 1, height - 2, "#e3e9ee");
      if (this.x(to) - this.x(from) > 5 * label.length) this.label(label, this.x((from + to) / 2), height / 2, "center", "#1d2733");
    }
  }

  partsLane(height) {
    for (const [name, top] of [["speech", 1], ["pauses", 1], ["steady", 11], ["dropouts", 11]]) {
      for (const span of this.parts[name] ?? []) this.box(span, top, 7, LOOK[name][1]);
    }
    if (this.length < 120) for (const time of this.parts.nuclei ?? []) this.mark(time, 10, height - 10, 2, LOOK.nuclei[1]);
  }

  waveLane(height) {
    const peak = Math.max(1e-4, ...this.tiles.flatMap(({ low, high }) => [-Math.min(...low), Math.max(...high)]));
    for (const { start, end, low, high } of this.tiles) {
      const [left, step] = [this.x(start), (this.x(end) - this.x(start)) / low.length];
      this.box([start, end], 0, height, "#fff");
      this.pen.fillStyle = "#33414f";
      low.forEach((least, at) => {
        const [top, bottom] = [Math.max(high[at], low[at - 1] ?? -1), Math.min(least, high[at - 1] ?? 1)];
        this.pen.fillRect(left + at * step, (1 - top / peak) * height / 2, Math.max(step, 1), Math.max(0.7, (top - bottom) / peak * height / 2));
      });
    }
  }

  spectrogramLane(height) {
    const { pen, parts: { times = [], pitch = [], pitch_range: range } } = this;
    for (const { start, end, image } of this.tiles) pen.drawImage(image, this.x(start), 0, this.x(end) - this.x(start), height);
    if (this.tiles.length) this.label(`${count(this.tiles[0].top_hz)} Hz`, 8, 9);
    if (!times.length) return;
    const [floor, ceiling] = range;
    const y = (hz) => 8 + (height - 16) * Math.log(ceiling / hz) / Math.log(ceiling / floor);
    pen.fillStyle = LOOK.pitch[1];
    const every = Math.ceil(this.length / 60);
    for (let at = 0; at < times.length; at += every) {
      if (pitch[at] && times[at] > this.view[0] && times[at] < this.view[1]) pen.fillRect(this.x(times[at]) - 1.5, y(pitch[at]) - 1.5, 3, 3);
    }
    for (const hz of [50, 100, 200, 400, 800].filter((each) => floor <= each && each <= ceiling)) this.label(`${Math.round(hz)} Hz`, this.width - 8, y(hz), "right", LOOK.pitch[1]);
  }

  traceLane(height, { name, mm, start, step }) {
    const [low, high] = paddedRange(mm.filter((value) => value != null));
    const { pen } = this;
    pen.beginPath();
    mm.forEach((value, at) => {
      if (value != null) pen[mm[at - 1] == null ? "moveTo" : "lineTo"](this.x(start + at * step), (high - value) / (high - low) * height);
    });
    Object.assign(pen, { strokeStyle: BLUE, lineWidth: 1.3 }).stroke();
    this.label(`${name}, over ${number(high - low)} mm`, 8, 9);
  }

  axisLane(height) {
    const rough = this.length * 70 / this.width;
    const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough);
    for (let at = Math.ceil(this.view[0] / step); at * step <= this.view[1]; at++) {
      this.mark(at * step, 0, 4, 1, GREY);
      this.label(`${+(at * step).toFixed(3)} s`, this.x(at * step) + 3, height / 2 + 2);
    }
  }
}

function withImage(tile) {
  const cells = atob(tile.spectrogram);
  const image = make("canvas", { width: tile.low.length, height: cells.length / tile.low.length });
  const pixels = new ImageData(image.width, image.height);
  const { data } = pixels;
  for (let at = 0; at < cells.length; at++) {
    data[4 * at] = data[4 * at + 1] = data[4 * at + 2] = 255 - cells.charCodeAt(at);
    data[4 * at + 3] = 255;
  }
  image.getContext("2d").putImageData(pixels, 0, 0);
  return { ...tile, image };
}

function pictureKey() {
  return element("p", "key", ...Object.values(LOOK).map(([name, colour]) => {
    const swatch = element("i");
    swatch.style.background = colour;
    return element("span", "", swatch, name);
  }));
}
