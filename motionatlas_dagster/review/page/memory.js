// What outlasts a reload: the place, in the address; this window's own decisions, for undo; and the reviewer's name.

import { byId } from "./dom.js";

const FILTERS = ["show", "kind", "search"];
const MOST_UNDOS = 500;

export function keepPlace(line, subject) {
  const place = { ...Object.fromEntries(FILTERS.map((id) => [id, byId(id).value])), source: line?.source, entity_id: line?.entity_id, at: subject && nameOf(subject) };
  history.replaceState(null, "", `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value))}`);
}

/** Sets the filters, and gives the entity and the card that were open. */
export function lastPlace() {
  const place = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  for (const id of FILTERS) byId(id).value = place[id] ?? "";
  for (const id of ["show", "kind"]) if (byId(id).selectedIndex < 0) byId(id).selectedIndex = 0;
  return place;
}

export const nameOf = ({ kind, subject_id }) => `${kind}:${subject_id}`;

let steps = JSON.parse(sessionStorage.getItem("undo") ?? "[]");
const keepSteps = () => sessionStorage.setItem("undo", JSON.stringify(steps.slice(-MOST_UNDOS)));

/** A step took a subject from revision `to` to `revision`, or left a track with `corrections_hash`. */
export const undos = {
  last: () => steps.at(-1),
  push: (step) => (steps.push(step), keepSteps()),
  forget: (corrections_hash) => ((steps = steps.filter((step) => step.corrections_hash !== corrections_hash)), keepSteps()),
  /** An undo is a revision itself, which the step before it on that subject must now expect. */
  pop(revision) {
    const undone = steps.pop();
    const same = (step) => step.source === undone.source && step.entity_id === undone.entity_id && nameOf(step) === nameOf(undone);
    for (const step of revision === undefined ? [] : steps.filter(same)) {
      if (step.revision === undone.to) Object.assign(step, { revision, to: step.to === step.revision ? revision : step.to });
    }
    keepSteps();
  },
};

byId("reviewer").value = localStorage.getItem("reviewer") ?? "";
byId("reviewer").addEventListener("input", ({ target }) => localStorage.setItem("reviewer", target.value));
