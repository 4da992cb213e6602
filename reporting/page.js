// Searches, sorts and pages the report's listings. Users' text enters the page only through textContent.
"use strict";

const MORE_ROWS = 100;
const SUGGESTIONS = 8;
const collator = new Intl.Collator(undefined, { numeric: true });

// Without case and accents, so that "zoe" finds "Zoë".
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const grouped = (count) => count.toLocaleString("en");

class Listing {
  constructor(root) {
    this.root = root;
    this.body = root.querySelector("tbody");
    this.headers = [...root.querySelectorAll("th")];
    this.more = root.querySelector(".more");
    this.all = [...this.body.rows];
    this.order = null; // the header that sorts; without one the rows keep the report's order
    this.headers.forEach((header) => header.addEventListener("click", () => this.sortBy(header)));
    this.more.addEventListener("click", () => this.showMore());
    this.show(this.all);
  }

  show(rows, status = "") {
    this.rows = rows;
    this.status = status;
    this.limit = Number(this.root.dataset.first);
    this.draw();
  }

  showMore() {
    const firstNew = this.limit;
    this.limit += MORE_ROWS;
    this.draw();
    // The button may be gone, and the keyboard should go on from the new rows.
    this.body.rows[firstNew].tabIndex = -1;
    this.body.rows[firstNew].focus();
  }

  sortBy(header) {
    const direction = header.getAttribute("aria-sort") === "ascending" ? "descending" : "ascending";
    this.order?.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", direction);
    this.order = header;
    this.draw();
  }

  sorted() {
    if (!this.order) return this.rows;
    const isNumber = this.order.matches(".number, .share");
    const sign = this.order.getAttribute("aria-sort") === "ascending" ? 1 : -1;
    const compare = isNumber ? (a, b) => a - b : collator.compare;
    const keyed = this.rows.map((row) => {
      const text = row.cells[this.order.cellIndex].textContent.trim();
      return { row, key: isNumber ? parseFloat(text.replaceAll(",", "")) || 0 : text };
    });
    return keyed.sort((a, b) => sign * compare(a.key, b.key)).map(({ row }) => row);
  }

  draw() {
    const shown = this.sorted().slice(0, this.limit);
    shown.forEach((row) => (row.hidden = false));
    this.body.replaceChildren(...shown);
    this.more.hidden = shown.length === this.rows.length;
    const part = this.more.hidden ? "" : `The table shows ${grouped(shown.length)} of ${grouped(this.rows.length)}.`;
    this.root.querySelector("[role=status]").textContent = `${this.status} ${part}`.trim();
    this.root.querySelector("table").hidden = !shown.length;
    this.root.querySelector(".no-match").hidden = shown.length > 0;
  }
}

// Keeps the rows that hold every word of the query.
function searchRows(listing, input) {
  let texts;
  input.addEventListener("input", () => {
    texts ??= listing.all.map((row) => folded(row.textContent));
    const words = folded(input.value).split(/\s+/).filter(Boolean);
    const rows = listing.all.filter((_, place) => words.every((word) => texts[place].includes(word)));
    const found = `The search finds ${grouped(rows.length)} of the ${grouped(texts.length)} ${listing.root.dataset.noun}.`;
    listing.show(rows, words.length ? found : "");
  });
}

// The links of every node, as node_lookup.py packs them.
class NodeIndex {
  static async unpack(packed) {
    const text = atob(packed);
    const bytes = new Uint8Array(text.length);
    for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    const index = Object.assign(new NodeIndex(), await new Response(stream).json());
    index.folded = index.names.map(folded);
    return index;
  }

  // The nodes whose names hold the query, the closest first.
  matches(query) {
    const wanted = folded(query.trim());
    const closeness = [[], [], [], []];
    this.folded.forEach((name, node) => {
      if (this.names[node] === query) closeness[0].push(node);
      else if (name === wanted) closeness[1].push(node);
      else if (name.startsWith(wanted)) closeness[2].push(node);
      else if (name.includes(wanted)) closeness[3].push(node);
    });
    return { nodes: closeness.flat(), isExact: closeness[0].length + closeness[1].length > 0 };
  }

  // The cells of each link, the likeliest first. Where direction matters, the links from the node go before those to it.
  linksOf(node) {
    const from = [];
    const to = [];
    this.sources.forEach((source, link) => {
      const target = this.targets[link];
      if (source !== node && target !== node) return;
      const isTurned = this.is_symmetric && target === node;
      const ends = (isTurned ? [target, source] : [source, target]).map((end) => this.names[end]);
      (source === node || isTurned ? from : to).push([...ends, ...this.cells.map((column) => column[link])]);
    });
    return [...from, ...to];
  }

  describe(node, shown) {
    const [from, to] = [this.as_source[node], this.as_target[node]];
    const sides = from && to && !this.is_symmetric ? `, ${grouped(from)} as the source and ${grouped(to)} as the target` : "";
    const held = shown < from + to ? ` This page holds ${grouped(shown)} of them.` : "";
    return `${this.names[node]} has ${grouped(from + to)} proposed ${from + to === 1 ? "link" : "links"}${sides}.${held}`;
  }
}

// Shows the links of the node that fits the query best, and offers the other nodes that fit.
function lookUpNodes(listing, input, packed) {
  const suggestions = listing.root.querySelector(".suggestions");
  let unpacking;
  const unpacked = () => (unpacking ??= NodeIndex.unpack(packed.textContent));

  function rowOf(cells) {
    const row = listing.all[0].cloneNode(true);
    cells.forEach((text, place) => (row.cells[place].textContent = text));
    return row;
  }

  function suggestion(name) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: name });
    button.addEventListener("click", () => {
      input.value = name;
      input.focus();
      lookUp();
    });
    return button;
  }

  async function lookUp() {
    const index = await unpacked();
    suggestions.replaceChildren();
    if (!input.value.trim()) return listing.show(listing.all);
    const { nodes, isExact } = index.matches(input.value);
    if (!nodes.length) return listing.show([], "No node of that name was found.");
    const others = nodes.slice(1, 1 + SUGGESTIONS).map((node) => suggestion(index.names[node]));
    if (others.length) suggestions.append("Other matches: ", ...others);
    const links = index.linksOf(nodes[0]);
    listing.show(links.map(rowOf), (isExact ? "" : "No node has exactly that name. ") + index.describe(nodes[0], links.length));
  }

  input.addEventListener("focus", unpacked);
  input.addEventListener("input", lookUp);
}

for (const root of document.querySelectorAll(".listing")) {
  const listing = new Listing(root);
  const input = root.querySelector("input");
  const packed = root.querySelector("script");
  if (!input) continue;
  input.parentElement.hidden = false;
  if (packed) lookUpNodes(listing, input, packed);
  else searchRows(listing, input);
}
