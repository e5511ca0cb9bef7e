// The page's state: the list, the open entity, the current card, and the keys that move them.

import { card, editor } from "./cards.js";
import { address, button, byId, count, make, request } from "./dom.js";
import { evidence, timeline } from "./evidence.js";
import { Player } from "./player.js";

const KINDS = ["narrative", "fact", "question"];
const OPEN = ["unreviewed", "stale", "gone"];
const SAVED = { accept: "Accepted", edit: "Edited", reject: "Rejected", withdraw: "Undone" };
const state = {
  filters: {},
  lines: [],
  more: false,
  at: -1, // The open entity's place in `lines`.
  detail: null,
  subjects: [],
  cursor: 0,
  event: null,
  editing: null,
  last: null, // The latest decision, for undo.
};

const player = new Player((frame) => {
  const playing = state.detail.events.find((event) => event.start_frame <= frame && frame < event.end_frame);
  mark("#timeline > *", "playing", playing?.event_index);
});

function mark(selector, name, event) {
  for (const element of document.querySelectorAll(selector)) element.classList.toggle(name, element.dataset.event === String(event));
}

function say(text, isError = false) {
  Object.assign(byId("message"), { textContent: text, className: isError ? "error" : "" });
}

// One action at a time. A key pressed during one is dropped, so it cannot land on something not yet seen.
let busy = false;
async function act(action, { whileEditing = false } = {}) {
  if (busy) return;
  if (state.editing && !whileEditing) return say("Save or cancel the edit first.", true);
  document.body.ariaBusy = busy = true;
  try {
    await action();
  } catch (error) {
    say(error.message, true);
  } finally {
    document.body.ariaBusy = busy = false;
  }
}

const ofKind = (counts) => counts.reduce((sum, n, index) => sum + (["", KINDS[index]].includes(state.filters.kind) ? n : 0), 0);

async function loadLines(after = -1) {
  const page = await request(address("entities", { ...state.filters, after }));
  if (after < 0) {
    Object.assign(state, { lines: [], at: -1 });
    byId("lines").replaceChildren();
    byId("total").textContent = `${count(page.total, "entity", "entities")}, worst first`;
  }
  for (const line of page.lines) byId("lines").append(lineItem(line, state.lines.push(line) - 1));
  state.more = page.more;
  byId("more").hidden = !page.more;
}

function lineItem(line, index) {
  const [flagged, open] = [ofKind(line.flagged), ofKind(line.unreviewed)];
  const notes = [
    flagged && make("span.warn", `${flagged} flagged`),
    line.unsupported && make("span", `${line.unsupported} unsupported`),
    line.discarded && make("span", `${line.discarded} discarded`),
    !flagged && !open && make("span.good", "done"),
  ];
  const item = button("button.line", [make("b", line.entity_id), make("small", make("span", line.source), notes)], () => act(() => openEntity(index)));
  item.classList.toggle("current", index === state.at);
  return make("li", item);
}

async function restart() {
  state.filters = { show: byId("show").value, kind: byId("kind").value, search: byId("search").value };
  await loadLines();
  const any = state.lines.length > 0;
  Object.assign(byId("empty"), { hidden: any, textContent: "Nothing matches. Choose “All” to see every entity." });
  byId("evidence").hidden = byId("subjects").hidden = !any;
  if (any) return openEntity(0);
  player.close();
  Object.assign(state, { detail: null, subjects: [] });
}

async function openEntity(index, { atEnd = false } = {}) {
  if (index >= state.lines.length && state.more) await loadLines(state.lines.at(-1).rank);
  if (!state.lines[index]) return false;
  const { source, entity_id } = state.lines[index];
  const detail = await request(address("entity", { source, entity_id }));
  document.querySelector(".line.current")?.classList.remove("current");
  Object.assign(state, { at: index, detail });
  take(detail);
  state.cursor = atEnd ? state.subjects.length - 1 : Math.max(0, state.subjects.findIndex((each) => OPEN.includes(each.status)));
  byId("name").textContent = entity_id;
  byId("about").textContent = [source, detail.entity?.label, ...(detail.entity?.expressions ?? []).slice(0, 1)].filter(Boolean).join(" · ");
  byId("timeline").replaceChildren(...timeline(detail, chooseEvent));
  byId("events").replaceChildren(...evidence(detail));
  byId("events").scrollTop = byId("subjects").scrollTop = 0;
  chooseEvent(null, { scroll: false });
  drawCards();
  return true;
}

function take({ line, subjects }) {
  const { kind } = state.filters;
  state.subjects = subjects.filter((each) => !kind || each.kind === kind);
  const item = lineItem(Object.assign(state.lines[state.at], line), state.at);
  byId("lines").children[state.at].replaceWith(item);
  item.scrollIntoView({ block: "nearest" });
}

function chooseEvent(index, { scroll = true } = {}) {
  const event = state.detail.events.find((each) => each.event_index === index) ?? null;
  state.event = event && index;
  mark("#timeline > *, #events > *", "chosen", state.event);
  if (scroll) document.querySelector("#events > .chosen").scrollIntoView({ block: "start" });
  player.open(state.detail.line, event);
}

function drawCards() {
  const cards = state.subjects.map((subject, index) => {
    const here = (action) => act(() => ((state.cursor = index), action()));
    const element = card(subject, state.detail, { decide: (action) => here(() => decide(action)), edit: () => here(edit), chooseEvent });
    element.addEventListener("click", () => index !== state.cursor && act(() => focus(index)));
    element.classList.toggle("current", index === state.cursor);
    return element;
  });
  byId("subjects").replaceChildren(...cards);
  cards[state.cursor]?.scrollIntoView({ block: "nearest" });
}

async function focus(index) {
  if (index < 0) return openEntity(state.at - 1, { atEnd: true });
  if (index >= state.subjects.length) return openEntity(state.at + 1);
  state.cursor = index;
  drawCards();
  if (state.subjects[index].event_index !== state.event) chooseEvent(state.subjects[index].event_index);
}

function edit() {
  const subject = state.subjects[state.cursor];
  if (!subject || subject.status === "gone") return;
  const cancel = () => ((state.editing = null), say(""), drawCards());
  const save = (content) => act(() => decide("edit", content), { whileEditing: true });
  drawCards();
  state.editing = editor(subject, { cancel, save });
  byId("subjects").children[state.cursor].replaceWith(state.editing.form);
  state.editing.form.querySelector("textarea").focus();
}

async function decide(action, edited = null) {
  const subject = state.subjects[state.cursor];
  if (!subject || (action === "withdraw" && !subject.decision)) return;
  if (subject.status === "gone" && action !== "withdraw") return say("It no longer exists. Press u to dismiss it.", true);
  if (JSON.stringify(edited) === JSON.stringify(subject.content)) [action, edited] = ["accept", null];
  // An edited card shows the edit, so accepting it must not bring the original back.
  if (state.editing || action !== "accept" || subject.status !== "edited") await send(subject, action, edited);
  state.editing = null;
  state.last = action === "withdraw" ? null : { line: state.lines[state.at], subject };
  state.cursor = Math.min(state.cursor, state.subjects.length - 1);
  drawCards();
  if (action === "withdraw" || action === "edit") return;
  const next = state.subjects.findIndex((each, index) => index > state.cursor && OPEN.includes(each.status));
  if ((await focus(next < 0 ? state.subjects.length : next)) === false) say("Saved. That was the last one; the next run applies the decisions.");
}

async function send({ kind, subject_id, subject_hash }, action, edited) {
  const { source, entity_id } = state.detail.line;
  const body = JSON.stringify({ source, entity_id, kind, subject_id, subject_hash, action, edit: edited });
  try {
    take(await request("api/decisions", { method: "POST", headers: { "Content-Type": "application/json" }, body }));
  } catch (error) {
    if (error.status === 409 && !state.editing) await openEntity(state.at);
    throw error;
  }
  say(`${SAVED[action]}: the ${kind} of ${entity_id}.`);
}

/** The current card's decision, or else the one just made, from which the page has moved on. */
async function undo() {
  if (!state.subjects[state.cursor]?.decision && state.last) {
    const { line, subject } = state.last;
    if (line !== state.lines[state.at] && !(await openEntity(state.lines.indexOf(line)))) return;
    state.cursor = state.subjects.findIndex((each) => each.kind === subject.kind && each.subject_id === subject.subject_id);
  }
  await decide("withdraw");
}

function nextEvent(by) {
  const choices = [null, ...state.detail.events.map((event) => event.event_index)];
  chooseEvent(choices.at((choices.indexOf(state.event) + by) % choices.length));
}

const DECIDING = { a: () => decide("accept"), r: () => decide("reject"), e: edit, u: undo };
const MOVING = {
  j: () => focus(state.cursor + 1),
  k: () => focus(state.cursor - 1),
  n: () => openEntity(state.at + 1),
  p: () => openEntity(state.at - 1),
  "]": () => nextEvent(1),
  "[": () => nextEvent(-1),
  " ": () => player.toggle(),
  ArrowRight: () => player.step(1),
  ArrowLeft: () => player.step(-1),
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing) return;
  if (state.editing && key === "Escape") return state.editing.cancel();
  if (state.editing && key === "Enter" && (event.ctrlKey || event.metaKey)) return event.preventDefault(), state.editing.save();
  if (target.id === "search" && ["Enter", "Escape"].includes(key)) return target.blur();
  if (target.matches("textarea, select, input:not([type=range]), .editing *") || event.metaKey || (event.ctrlKey && !event.altKey)) return;
  if (event.altKey && key.startsWith("Arrow")) return;
  if (key === "/") return event.preventDefault(), byId("search").focus();
  const action = DECIDING[key] ?? MOVING[key];
  if (!action || !state.detail) return;
  event.preventDefault();
  // A key held down must not decide on a whole list.
  if (!event.repeat || key in MOVING) act(action);
});

let pending;
function refilter() {
  clearTimeout(pending);
  pending = setTimeout(() => (busy || state.editing ? refilter() : act(restart)), 150);
}
for (const id of ["show", "kind"]) byId(id).addEventListener("change", ({ target }) => (target.blur(), refilter()));
byId("search").addEventListener("input", refilter);
byId("more").addEventListener("click", () => act(() => loadLines(state.lines.at(-1).rank)));
addEventListener("beforeunload", (event) => state.editing && event.preventDefault());
act(restart);
