// Plays outlined pictures at their true times, in a loop.

import { address, byId, request } from "./dom.js";

const REST_MS = 500;
// While a reviewer skims the list, no clip is decoded.
const SETTLE_MS = 120;

/** Each side has the colour of its word beside the checkbox. */
function drawSkeleton(canvas, lines) {
  const [label, pen] = [byId("skeleton"), canvas.getContext("2d")];
  label.hidden = !lines;
  if (!lines || !label.control.checked) return;
  Object.assign(pen, { lineWidth: Math.max(canvas.width / 300, 2), lineCap: "round" });
  for (const [side, x1, y1, x2, y2] of lines) {
    pen.strokeStyle = side ? getComputedStyle(label.querySelector(`.${side}`)).backgroundColor : "#fff";
    pen.beginPath();
    pen.moveTo(x1 * canvas.width, y1 * canvas.height);
    pen.lineTo(x2 * canvas.width, y2 * canvas.height);
    pen.stroke();
  }
}

/** Between the annotated frames of a sparse track, so that the entity is never unmarked. */
function drawBox(canvas, [x1, y1, x2, y2]) {
  const pen = Object.assign(canvas.getContext("2d"), { strokeStyle: "#0f0", lineWidth: Math.max(canvas.width / 300, 2) });
  pen.setLineDash([6, 4]);
  pen.strokeRect(x1 * canvas.width, y1 * canvas.height, (x2 - x1) * canvas.width, (y2 - y1) * canvas.height);
}

export class Player {
  reel = null;
  index = 0;
  playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  range = [0, 0];

  constructor(onFrame) {
    this.onFrame = onFrame;
    byId("play").addEventListener("click", () => this.toggle());
    byId("skeleton").addEventListener("change", () => this.reel && this.show(this.index));
    byId("scrub").addEventListener("input", (event) => this.step(Number(event.target.value) - this.index));
  }

  /** Show an entity, or loop one of its events. An event is fetched apart only if the whole clip was thinned. */
  async open(line, event) {
    const sameEntity = this.line?.source === line.source && this.line.entity_id === line.entity_id;
    if (!sameEntity || !this.reel || this.reel.thinned || this.reel.isEvent) {
      const isEvent = sameEntity && event !== null;
      this.line = line;
      if (!(await this.load({ source: line.source, entity_id: line.entity_id, event: isEvent ? event.event_index : null }))) return;
      this.reel.isEvent = isEvent;
    }
    const { frames } = this.reel;
    const first = event ? frames.findIndex((frame) => frame >= event.start_frame) : 0;
    this.loop(first, event ? frames.findLastIndex((frame) => frame < event.end_frame) : frames.length - 1);
  }

  /** Loop the seconds from `start` to `end`. */
  async play(line, start, end) {
    this.playing = true;
    if (!this.reel || this.reel.isEvent) await this.open(line, null);
    const times = this.reel?.times.slice(0, -1);
    if (times) this.loop(times.findIndex((time) => time >= start), times.findLastIndex((time) => time <= end));
  }

  loop(first, last) {
    this.range = first < 0 || last < first ? [0, this.reel.frames.length - 1] : [first, last];
    this.show(this.range[0]);
  }

  async load(query) {
    this.close();
    const { signal } = (this.loading = new AbortController());
    this.notify("Loading…");
    try {
      await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
      const reel = await request(address("clip", query), { signal });
      const images = reel.pictures.map((data) => Object.assign(new Image(), { src: `data:image/jpeg;base64,${data}` }));
      await Promise.all(images.map((image) => new Promise((resolve) => (image.onload = image.onerror = resolve))));
      signal.throwIfAborted();
      this.reel = { ...reel, pictures: images };
      this.notify("");
      return true;
    } catch (error) {
      if (!signal.aborted) this.notify(`The clip cannot be shown. ${error.message}`);
      return false;
    }
  }

  close() {
    this.loading?.abort();
    clearTimeout(this.timer);
    this.reel = null;
    byId("position").textContent = "";
  }

  notify(text) {
    byId("notice").textContent = text;
    byId("notice").hidden = !text;
    byId("picture").hidden = Boolean(text);
  }

  toggle() {
    this.playing = !this.playing;
    if (this.reel) this.show(this.index);
  }

  step(by) {
    this.playing = false;
    if (this.reel) this.show(Math.min(Math.max(this.index + by, 0), this.reel.frames.length - 1));
  }

  show(index) {
    const { frames, times, pictures, thinned, skeletons, boxes } = this.reel;
    const [canvas, image] = [byId("picture"), pictures[index]];
    Object.assign(canvas, { width: image.width, height: image.height }).getContext("2d").drawImage(image, 0, 0);
    drawSkeleton(canvas, skeletons[index]);
    if (boxes[index]) drawBox(canvas, boxes[index]);
    this.index = index;
    Object.assign(byId("scrub"), { max: frames.length - 1, value: index });
    byId("play").textContent = this.playing ? "Pause" : "Play";
    byId("position").textContent = `${times[index].toFixed(2)} s, frame ${frames[index]}${thinned ? " (some skipped)" : ""}`;
    this.onFrame(frames[index], times[index]);
    clearTimeout(this.timer);
    if (!this.playing) return;
    const [first, last] = this.range;
    const wait = index < last ? (times[index + 1] - times[index]) * 1000 : REST_MS;
    this.timer = setTimeout(() => this.show(index < last ? index + 1 : first), wait);
  }
}
