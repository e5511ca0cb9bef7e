// The list of entities: one stretch of it, under the filters, and the open entity's place in it.

import { address, button, byId, count, make, request } from "./dom.js";

const KINDS = ["narrative", "fact", "question"];

export class List {
  filters = {};
  lines = [];
  more = false;
  at = -1;

  constructor(open) {
    this.open = open;
  }

  /** A search looks through everything, and the random sample is of narratives. */
  readFilters() {
    const [show, kind, search] = ["show", "kind", "search"].map((id) => byId(id).value);
    this.filters = search.trim() ? { show: "all", kind: "", search } : { show, kind: show === "sample" ? "narrative" : kind, search: "" };
  }

  /** Start again, with the lines that rank after `after`. Gives the one to open. */
  async load(after = -1) {
    const page = await request(address("entities", { ...this.filters, after }));
    Object.assign(this, { lines: [], at: -1 });
    const order = this.filters.search ? " found" : this.filters.show === "sample" ? ", in random order: skip none" : ", worst first";
    byId("total").textContent = `${count(page.total, "entity", "entities")}${order}`;
    byId("top").hidden = after < 0;
    byId("lines").replaceChildren();
    this.add(page);
    return page.start ?? page.lines[0];
  }

  async loadMore() {
    this.add(await request(address("entities", { ...this.filters, after: this.lines.at(-1).rank })));
  }

  add({ lines, more }) {
    this.lines.push(...lines);
    byId("lines").append(...lines.map((line) => this.item(line)));
    this.more = more;
    byId("more").hidden = !more;
  }

  indexOf({ source, entity_id }) {
    return this.lines.findIndex((line) => line.source === source && line.entity_id === entity_id);
  }

  /** Make it the open one. It is put in its place even where the filters leave it out, as when it has been decided. */
  async choose(line) {
    if (this.indexOf(line) < 0) {
      const beyond = this.more && line.rank > this.lines.at(-1).rank;
      if (beyond || (!byId("top").hidden && line.rank < this.lines[0]?.rank)) await this.load(line.rank - 1);
    }
    if (this.indexOf(line) < 0) {
      const place = this.lines.findLastIndex((each) => each.rank < line.rank) + 1;
      this.lines.splice(place, 0, line);
      byId("lines").insertBefore(this.item(line), byId("lines").children[place] ?? null);
    }
    document.querySelector(".line.current")?.classList.remove("current");
    this.at = this.indexOf(line);
    this.update(line);
  }

  update(line) {
    const item = this.item(Object.assign(this.lines[this.at], line));
    item.firstChild.classList.add("current");
    byId("lines").children[this.at].replaceWith(item);
    item.scrollIntoView({ block: "nearest" });
  }

  counts(line) {
    const ofKind = (counts) => counts.reduce((sum, n, index) => sum + (["", KINDS[index]].includes(this.filters.kind) ? n : 0), 0);
    return [line.flagged, line.unreviewed, line.decided].map(ofKind);
  }

  isOpen(line) {
    const [flagged, open] = this.counts(line);
    return flagged + open > 0 && !(this.filters.show === "sample" && line.track === "corrected");
  }

  item(line) {
    const [flagged, open, decided] = this.counts(line);
    const notes = [
      line.track === "corrected" && make("span.warn", "track corrected"),
      flagged && make("span.warn", `${flagged} flagged`),
      line.unsupported && make("span", `${line.unsupported} unsupported`),
      line.discarded && make("span", `${line.discarded} discarded`),
      !flagged && !open && (decided ? make("span.good", "done") : make("span", "no caption")),
    ];
    return make("li", button("button.line", [make("b", line.entity_id), make("small", make("span", line.source), notes)], () => this.open(line)));
  }
}
