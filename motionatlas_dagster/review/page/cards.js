// One card for each narrative, fact and question, and its editor.

import { button, make } from "./dom.js";
import { eventName } from "./evidence.js";

const SUPPORT = { measurement: "measured", verdict: "seen by the referee", both: "in both rollouts", none: "unsupported" };
const KINDS = { narrative: "Narrative", fact: "Fact", question: "Question" };
const DONE = { accept: "accepted", edit: "edited", reject: "rejected" };

/** What the next run would release: the person's edit where one applies. */
export const standing = (subject) => (subject.status === "edited" || (holds(subject) && subject.decision.edit) ? subject.decision.edit : subject.content);

/** A stale decision that still applies, since only the words have changed. */
const holds = ({ status, kind, decision, same_footage }) =>
  status === "stale" && same_footage && (decision.action === "reject" || (decision.action === "edit" && kind === "narrative"));

export function card(subject, detail, { decide, edit, play }) {
  const { kind, status, decision } = subject;
  const place = subject.event_index === null ? "" : eventName(subject.event_index);
  const sentences = kind === "narrative" && !["edited", "gone"].includes(status) ? detail.narrative_sentences : [];
  const kept = status === "stale" && standing(subject) !== subject.content;
  const actions = status === "gone" ? [] : [
    button("button", kept ? "Keep the edit" : "Accept", () => decide("accept")),
    kept && button("button", "Accept the new text", () => decide("accept", subject.content)),
    button("button", "Edit", () => edit(subject.status === "stale" ? subject.content : undefined)),
    button("button", "Reject", () => decide("reject")),
  ];
  return make(
    `article.card.${kind}.${status}`,
    make("h3", KINDS[kind], " ", make("span.quiet", [place, subject.note].filter(Boolean).join(" · ")), status !== "unreviewed" && make("span.status", status, decision.reviewer && !["stale", "gone"].includes(status) && ` by ${decision.reviewer}`)),
    sentences.length ? supported(sentences, detail.narrative_clauses, play) : content(status === "edited" ? decision.edit : subject.content),
    status === "edited" && make("div.earlier", make("h4", "Before the edit"), content(subject.content)),
    ["stale", "gone"].includes(status) && flag(subject, edit),
    subject.dropped && make("p.dropped.warn", `The last run made no question of this fact: ${subject.dropped}`),
    make("div.actions", actions, decision && button("button", status === "gone" ? "Dismiss" : "Withdraw", () => decide("withdraw"))),
  );
}

function supported(sentences, clauses, play) {
  const clause = (row) => Object.assign(make(`span.clause.${row.support}`, row.text), { title: SUPPORT[row.support] });
  const line = (row) => {
    const own = clauses.filter((each) => each.sentence_index === row.sentence_index);
    const mixed = own.some((each) => each.support !== row.support);
    const words = mixed ? own.flatMap((each, index) => (index ? [" ", clause(each)] : [clause(each)])) : row.text;
    const label = mixed && row.support === "none" ? "partly unsupported" : SUPPORT[row.support];
    const item = make(`li.${row.support}`, make("span.text", words), make("span.support", label));
    item.addEventListener("click", (event) => (event.stopPropagation(), play(row)));
    return item;
  };
  return make("ol.sentences", sentences.map(line));
}

function content({ text, options, answer_index }) {
  const option = (each, index) => make(index === answer_index ? "li.key" : "li", each);
  return [make("p.text", text), options.length > 0 && make("ul.options", options.map(option))];
}

function flag(subject, edit) {
  const { status, kind, decision, content: current } = subject;
  const sameWords = status === "stale" && JSON.stringify(decision.seen) === JSON.stringify(current);
  const cause = status === "gone" ? "the last run no longer made it" : sameWords ? "its footage has changed since" : "it has changed since";
  const reusable = status === "stale" && decision.edit?.options.length === current.options.length;
  return make(
    "div.flag",
    make("p", `This ${kind} was ${DONE[decision.action]}${decision.reviewer && ` by ${decision.reviewer}`}, but ${cause}. ${holds(subject) ? "That decision stands until you look again." : "That decision is not applied."}`),
    status === "stale" && !sameWords && [make("h4", "It then read"), content(decision.seen)],
    decision.edit && [make("h4", "The edit was"), content(decision.edit)],
    reusable && make("div", button("button", "Start from that edit", () => edit(decision.edit))),
  );
}

export function editor(subject, start, { save, cancel }) {
  const text = Object.assign(make("textarea"), { value: start.text, ariaLabel: `Text of the ${subject.kind}` });
  const rows = start.options.map((value, index) => ({
    key: Object.assign(make("input"), { type: "radio", name: "key", checked: index === start.answer_index, ariaLabel: `Option ${index + 1} is right` }),
    option: Object.assign(make("input"), { type: "text", value, ariaLabel: `Option ${index + 1}` }),
  }));
  const read = () => ({
    text: text.value.trim(),
    options: rows.map((row) => row.option.value.trim()),
    answer_index: rows.length ? rows.findIndex((row) => row.key.checked) : null,
  });
  const form = make(
    `article.card.editing.${subject.kind}`,
    make("h3", `Edit the ${subject.kind}`),
    text,
    subject.kind === "fact" && make("p.quiet", "The next run drafts its question again. Without a remote editor it may make none: to keep the question, edit that instead."),
    rows.map((row) => make("div.option", row.key, row.option)),
    make("div.actions", button("button", "Save (Ctrl+Enter)", save), button("button", "Cancel (Esc)", cancel)),
  );
  let kept = JSON.stringify(read());
  const changed = () => JSON.stringify(read()) !== kept;
  return { subject, form, read, save, cancel, changed, saved: (draft) => (kept = JSON.stringify(draft)), focus: () => text.focus() };
}
