// The narrative of the group that the entity belongs to, with each name leading to its entity.

import { make } from "./dom.js";

export function groupCard({ group, line }, open) {
  if (!group) return [];
  // The server counts characters as Python does, by code point.
  const letters = [...group.text];
  const words = (start, end) => letters.slice(start, end).join("");
  const pieces = group.mentions.flatMap(({ mentioned_id, start, end }, index) => [
    words(group.mentions[index - 1]?.end ?? 0, start),
    mentioned_id === line.entity_id
      ? make("b", words(start, end))
      : Object.assign(make("a.mention", words(start, end)), { href: "#", title: mentioned_id, onclick: () => (open(mentioned_id), false) }),
  ]);
  const heading = make("h3", "Its group ", make("span.quiet", group.entity_ids.join(", ")));
  const note = make("p.quiet", "It cannot be edited. Editing or rejecting a member's narrative keeps it out of exports and training.");
  return [make("article.group", heading, make("p.text", pieces, words(group.mentions.at(-1)?.end ?? 0)), note)];
}
