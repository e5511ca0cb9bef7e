// The page's state: the open entity, the current card, and the keys that move them.

import { card, editor, standing } from "./cards.js";
import { address, byId, make, request } from "./dom.js";
import { evidence } from "./evidence.js";
import { List } from "./list.js";
import { keepPlace, lastPlace, nameOf, undos } from "./memory.js";
import { Player } from "./player.js";
import { groupCard } from "./group.js";
import { drawTimeline, markTime } from "./timeline.js";
import { drawTrack } from "./track.js";

const OPEN = ["unreviewed", "stale", "gone"];
const SAVED = { accept: "Accepted", edit: "Edited", reject: "Rejected", withdraw: "Withdrawn" };
const state = { detail: null, subjects: [], cursor: 0, event: null, editing: null };

const list = new List((line) => act(() => openEntity(line)));
const player = new Player((frame, time) => {
  const playing = state.detail.events.find((event) => event.start_frame <= frame && frame < event.end_frame);
  mark("#timeline > *", "playing", playing?.event_index);
  markTime(time);
});

function mark(selector, name, event) {
  for (const element of document.querySelectorAll(selector)) element.classList.toggle(name, element.dataset.event === String(event));
}

function say(text, isError = false) {
  Object.assign(byId("message"), { textContent: text, className: isError ? "error" : "" });
}

// One action at a time. A key pressed during one is dropped, so it cannot land on something not yet seen.
// Undo waits its turn, since it comes straight after a slip, and names its own subject.
let [busy, undosWaiting] = [false, 0];
async function act(action, { whileEditing = false } = {}) {
  if (busy) return (undosWaiting += action === undo);
  if (state.editing && !whileEditing) return say("Save or cancel the edit first.", true);
  document.body.ariaBusy = busy = true;
  if (byId("message").className === "error") say("");
  try {
    await action();
  } catch (error) {
    say(error.message, true);
  } finally {
    keepPlace(state.detail?.line, state.subjects[state.cursor]);
    document.body.ariaBusy = busy = false;
  }
  if (undosWaiting) undosWaiting--, act(undo);
}

async function restart(place = {}) {
  list.readFilters();
  const start = await list.load();
  if (place.entity_id) {
    try {
      return await openEntity(place, { at: place.at });
    } catch (error) {
      if (error.status !== 404) throw error;
    }
  }
  if (start) return openEntity(start);
  player.close();
  Object.assign(state, { detail: null, subjects: [] });
  showEmpty(true);
}

function showEmpty(empty) {
  Object.assign(byId("empty"), { hidden: !empty, textContent: list.filters.search ? "No entity has such a name." : "Nothing matches. Choose “All” to see every entity." });
  byId("evidence").hidden = byId("subjects").hidden = empty;
}

async function step(by, options = {}) {
  if (list.at + by >= list.lines.length && list.more) await list.loadMore();
  const line = list.lines[list.at + by];
  if (!line) return false;
  // Where the list is of work to do, a decision leads past what is done, so that the next key does not replace it.
  return options.pastDone && !["all", "decided"].includes(list.filters.show) && !list.isOpen(line) ? step(by + 1, options) : openEntity(line, options);
}

/** `at` names the card to open it at. */
async function openEntity({ source, entity_id }, { atEnd = false, at = null } = {}) {
  const detail = await request(address("entity", { source, entity_id, show: list.filters.show }));
  await list.choose(detail.line);
  // A run may have changed the footage of the entity that is playing.
  if (["media_hash", "track_hash"].some((name) => detail.entity?.[name] !== state.detail?.entity?.[name])) player.close();
  state.detail = detail;
  take(detail, at);
  const wanted = state.subjects.findIndex((each) => nameOf(each) === at);
  const first = state.subjects.findIndex((each) => OPEN.includes(each.status));
  state.cursor = wanted >= 0 ? wanted : atEnd ? state.subjects.length - 1 : Math.max(0, first);
  showEmpty(false);
  byId("name").textContent = entity_id;
  byId("about").textContent = [source, detail.entity?.label, ...(detail.entity?.expressions ?? []).slice(0, 1)].filter(Boolean).join(" · ");
  drawTimeline(detail, { playEvent, playSpan: (start, end) => player.play(state.detail.line, start, end) });
  drawTrack(detail, correct);
  byId("events").replaceChildren(...evidence(detail));
  for (const box of document.querySelectorAll("main, #events, #subjects")) box.scrollTop = 0;
  chooseEvent(null, { scroll: false });
  drawCards();
  return true;
}

function take({ line, subjects }, alsoShown) {
  const { kind } = list.filters;
  state.subjects = subjects.filter((each) => !kind || each.kind === kind || nameOf(each) === alsoShown);
  list.update(line);
}

function chooseEvent(index, { scroll = true } = {}) {
  const event = state.detail.events.find((each) => each.event_index === index) ?? null;
  state.event = event && index;
  mark("#timeline > *, #events > *", "chosen", state.event);
  // Where the page is one column, scrolling to the evidence would take the clip out of sight.
  if (scroll && byId("events").scrollHeight > byId("events").clientHeight) document.querySelector("#events > .chosen").scrollIntoView({ block: "start" });
  player.open(state.detail.line, event);
}

function playEvent(index) {
  player.playing = true;
  chooseEvent(index);
}

function playSentence({ event_index, events = [] }) {
  const told = state.detail.events.filter((event) => events.includes(event.event_index));
  playEvent(event_index);
  if (told.length > 1) player.play(state.detail.line, told[0].start_time, told.at(-1).end_time);
}

const openMember = (entity_id) => act(() => openEntity({ source: state.detail.line.source, entity_id }));

function drawCards() {
  const cards = state.subjects.map((subject, index) => {
    const here = (action) => act(() => ((state.cursor = index), action()));
    const element = card(subject, state.detail, {
      decide: (action, content) => here(() => decide(action, content)),
      edit: (draft) => here(() => edit(draft)),
      play: (sentence) => (playSentence(sentence), state.editing || here(drawCards)),
    });
    element.addEventListener("click", () => index !== state.cursor && act(() => focus(index)));
    element.classList.toggle("current", index === state.cursor);
    return element;
  });
  const why = state.detail.lost ? `It has no caption. ${state.detail.lost}` : "It has nothing of this kind to decide on yet.";
  byId("subjects").replaceChildren(...(cards.length ? cards : [make("article.lost", why)]), ...groupCard(state.detail, openMember));
  if (!state.editing) return cards[state.cursor]?.scrollIntoView({ block: "nearest" });
  const place = state.subjects.findIndex((each) => nameOf(each) === nameOf(state.editing.subject));
  if (place < 0) byId("subjects").prepend(state.editing.form);
  else if (state.editing.overtaken) cards[place].after(state.editing.form);
  else cards[place].replaceWith(state.editing.form);
  state.editing.focus();
  state.editing.form.scrollIntoView({ block: "nearest" });
}

async function focus(index) {
  if (index < 0) return step(-1, { atEnd: true });
  if (index >= state.subjects.length) return step(1);
  state.cursor = index;
  drawCards();
  if (state.subjects[index].event_index !== state.event) chooseEvent(state.subjects[index].event_index);
}

function edit(draft) {
  const subject = state.subjects[state.cursor];
  if (!subject || subject.status === "gone") return;
  const close = () => ((state.editing = null), say(""), drawCards());
  state.editing = editor(subject, draft ?? standing(subject), {
    save: () => act(save, { whileEditing: true }),
    cancel: () => !busy && (!state.editing.changed() || confirm("Discard what you typed?")) && close(),
  });
  drawCards();
}

async function save() {
  const { editing } = state;
  const [name, draft] = [nameOf(editing.subject), editing.read()];
  const subject = state.subjects.find((each) => nameOf(each) === name) ?? editing.subject;
  const unchanged = JSON.stringify(draft) === JSON.stringify(subject.content);
  try {
    await send(subject, unchanged ? "accept" : "edit", unchanged ? null : draft);
  } catch (error) {
    if (![404, 409].includes(error.status)) throw error;
    editing.overtaken = true;
    await openEntity(state.detail.line, { at: name }).catch(() => {});
    throw new Error(`${error.message} Your draft is kept.`);
  }
  // What was typed during the save is neither lost nor taken for shortcuts.
  if (JSON.stringify(editing.read()) !== JSON.stringify(draft)) return editing.saved(draft), say("Saved, but for what you typed since.");
  state.editing = null;
  drawCards();
}

/** `content` is what is accepted, where that is not what the card would release. */
async function decide(action, content) {
  const subject = state.subjects[state.cursor];
  if (!subject || (action === "withdraw" && !subject.decision)) return;
  if (subject.status === "gone" && action !== "withdraw") return say("It no longer exists. Press w to dismiss it.", true);
  // An edited card shows the edit, so accepting it must not bring the original back.
  const shown = action === "accept" && !content && standing(subject) !== subject.content ? standing(subject) : null;
  try {
    if (shown && subject.status === "edited") undos.push({ ...named(subject), revision: subject.revision, to: subject.revision });
    else await send(subject, shown ? "edit" : action, shown);
  } catch (error) {
    if ([404, 409].includes(error.status)) await openEntity(state.detail.line, { at: nameOf(subject) });
    throw error;
  }
  state.cursor = Math.min(state.cursor, state.subjects.length - 1);
  drawCards();
  if (action === "withdraw") return;
  const next = state.subjects.findIndex((each, index) => index > state.cursor && OPEN.includes(each.status));
  if ((await (next < 0 ? step(1, { pastDone: true }) : focus(next))) !== false) return;
  const skipped = list.lines.filter((line) => list.isOpen(line)).length;
  say(skipped ? `Saved. The list ends here, with ${skipped} still undecided.` : "Saved. That was the last one; the next run applies the decisions.");
}

const named = ({ kind, subject_id }) => ({ source: state.detail.line.source, entity_id: state.detail.line.entity_id, kind, subject_id });
const post = (path, body) => request(`api/${path}`, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

async function send(subject, action, edit) {
  const { subject_hash, revision } = subject;
  const saved = await post("decisions", { ...named(subject), subject_hash, revision, action, edit, reviewer: byId("reviewer").value });
  undos.push({ ...named(subject), revision: saved.revision, to: revision });
  take(saved, nameOf(subject));
  say(`${SAVED[action]}: the ${subject.kind} of ${saved.line.entity_id}.`);
}

function correct(action) {
  // The frame that was in view at the click.
  const frame = action === "cut" ? player.reel?.frames[player.index] : null;
  act(async () => {
    const { line, entity, corrections_hash } = state.detail;
    const name = { source: line.source, entity_id: line.entity_id };
    const saved = await post("tracks", { ...name, track_hash: entity?.track_hash, corrections_hash, action, frame, reviewer: byId("reviewer").value }).catch(async (error) => {
      if (error.status === 409) await openEntity(line);
      throw error;
    });
    if (action === "withdraw") undos.forget(corrections_hash);
    else undos.push({ ...name, corrections_hash: saved.corrections_hash });
    list.update(saved.line);
    drawTrack(Object.assign(state.detail, saved), correct);
    say("Saved. The next run applies it.");
  });
}

/** Steps back through this window's own decisions and corrections, whatever is open. */
async function undo() {
  const last = undos.last();
  if (!last) return say("Nothing to undo: no decision was made in this window.");
  try {
    if (last.corrections_hash) await post("tracks", { ...last, action: "withdraw", reviewer: byId("reviewer").value });
    undos.pop(last.to === last.revision ? undefined : (await post("undo", last)).revision);
    say(`Undone: your decision on the ${last.kind ?? "track"} of ${last.entity_id}.`);
  } catch (error) {
    if (![404, 409].includes(error.status)) throw error;
    undos.pop();
    say(error.message, true);
  }
  await openEntity(last, { at: nameOf(last) });
}

function nextEvent(by) {
  const choices = [null, ...state.detail.events.map((event) => event.event_index)];
  chooseEvent(choices.at((choices.indexOf(state.event) + by) % choices.length));
}

const DECIDING = { a: () => decide("accept"), r: () => decide("reject"), w: () => decide("withdraw"), e: () => edit(), u: undo };
const MOVING = {
  j: () => focus(state.cursor + 1),
  k: () => focus(state.cursor - 1),
  n: () => step(1),
  p: () => step(-1),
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
  if (["search", "reviewer"].includes(target.id) && ["Enter", "Escape"].includes(key)) return target.blur();
  if (target.matches("textarea, select, input:not([type=range], [type=checkbox]), .editing *") || event.metaKey || (event.ctrlKey && !event.altKey)) return;
  if (event.altKey && key.startsWith("Arrow")) return;
  if (key === "/" && !busy) return event.preventDefault(), byId("search").focus();
  const action = DECIDING[key] ?? MOVING[key];
  if (!action || !(state.detail || key === "u")) return;
  event.preventDefault();
  // A key held down must not decide on a whole list.
  if (!event.repeat || key in MOVING) act(action);
});

let pending;
function refilter() {
  clearTimeout(pending);
  pending = setTimeout(() => (busy || state.editing ? refilter() : act(restart)), 150);
}
for (const id of ["show", "kind"]) byId(id).addEventListener("change", ({ target }) => (target.blur(), (byId("search").value = ""), refilter()));
byId("search").addEventListener("input", refilter);
byId("more").addEventListener("click", () => act(() => list.loadMore()));
byId("top").addEventListener("click", () => act(restart));
addEventListener("beforeunload", (event) => state.editing?.changed() && event.preventDefault());
addEventListener("hashchange", () => act(() => restart(lastPlace())));
act(() => restart(lastPlace()));
