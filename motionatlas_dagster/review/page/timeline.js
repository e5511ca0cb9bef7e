// Under the clip: its events side by side, and below them each moment and relation at its own time.

import { button, byId, make } from "./dom.js";
import { eventName } from "./evidence.js";

// A moment is played with this much before and after it, in seconds.
const MARGIN = 0.4;
let span = [0, 1];

const share = (time) => `${(100 * Math.min(Math.max((time - span[0]) / (span[1] - span[0]), 0), 1)).toFixed(2)}%`;

export function drawTimeline({ entity, events, lanes }, { playEvent, playSpan }) {
  const segment = (name, label, index) => {
    const element = button(name, label, () => playEvent(index));
    element.dataset.event = index;
    return element;
  };
  const segments = events.map((event) => {
    const element = segment("button.segment", eventName(event.event_index), event.event_index);
    element.style.flexGrow = 1000 * (event.end_time - event.start_time);
    return element;
  });
  byId("timeline").replaceChildren(segment("button.segment.whole", "All", null), ...segments);
  if (events.length) span = [events[0].start_time, events.at(-1).end_time];
  else if (entity) span = [entity.start_frame / entity.fps, entity.end_frame / entity.fps];
  const bar = ({ label, is_relation }, [start, end]) => {
    const element = button(is_relation ? "button.bar.relation" : "button.bar", "", () => playSpan(start - MARGIN, end + MARGIN));
    element.title = element.ariaLabel = `${label}, ${start.toFixed(1)} to ${end.toFixed(1)} s`;
    Object.assign(element.style, { left: share(start), width: `calc(${share(end)} - ${share(start)})` });
    return element;
  };
  const row = (lane) => make("div.lane", make("span", lane.label), make("div.track", lane.spans.map((each) => bar(lane, each))));
  byId("lanes").replaceChildren(...lanes.map(row));
}

export function markTime(time) {
  byId("lanes").style.setProperty("--now", share(time));
}
