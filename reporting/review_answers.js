// The answers: how the browser keeps them, and the file in which they are saved.

const column = (name) => batch.columns.indexOf(name);
const [ID, LABEL, ROW_KEY] = ["id", "label", "row_key"].map(column);

// Each row has an entry of its own, and the newest entry wins, so no tab can erase another's answers.
// All pages of one table share the entries, so answers outlive the page that asked for them.
class Entries {
  prefix = `candor ${batch.table} `;
  held = new Map();  // also those that the browser refused
  areKept = true;

  sync() {
    try {
      const stored = this.stored();
      for (const [key, entry] of stored) {
        if (entry.time >= (this.held.get(key)?.time ?? 0)) this.held.set(key, entry);
      }
      for (const [key, entry] of this.held) {
        if (entry !== stored.get(key)) localStorage.setItem(this.prefix + key, JSON.stringify(entry));
      }
      this.areKept = true;
    } catch {  // storage is blocked or full
      this.areKept = false;
    }
  }

  stored() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix));
    return new Map(keys.map((key) => [key.slice(this.prefix.length), JSON.parse(localStorage.getItem(key))]));
  }

  // `changes` are pairs of a key and its entry. They count as the newest even if the clock was put back.
  write(changes) {
    this.sync();
    const time = [...this.held.values()].reduce((newest, entry) => Math.max(newest, entry.time + 1), Date.now());
    for (const [key, entry] of changes) this.held.set(String(key), { ...entry, time });
    this.sync();
  }
}

const entries = new Entries();
const SAVED = "saved";  // the key of the entry that tells when the answers were last saved
const onThisPage = new Set([...batch.rows, ...batch.earlier].map((row) => String(row.place)));

const entryOf = (row) => entries.held.get(String(row.place));
// As it is written in the file. It is empty for a row without an answer.
const labelOf = (row) => entryOf(row)?.line[LABEL] ?? "";
const lineWith = (row, label) => row.line.map((cell, place) => (place === LABEL ? label : cell));

// `labels` are pairs of a row and its label.
function keep(labels) {
  entries.write(labels.map(([row, label]) => [row.place, { line: lineWith(row, label) }]));
}

// Answers from another page of this table, which the run behind this page was not given.
function strays() {
  const others = [...entries.held].filter(([key]) => key !== SAVED && !onThisPage.has(key));
  return others.map(([, entry]) => entry).filter((entry) => entry.line[LABEL]);
}

function countUnsaved() {
  const saved = entries.held.get(SAVED)?.time;
  // Before the first save, an answer that was cleared again leaves nothing to save.
  return batch.rows.filter((row) => (saved ? entryOf(row)?.time > saved : labelOf(row))).length;
}

function saveFile(withStrays) {
  entries.write([[SAVED, {}]]);
  const lines = [
    batch.columns,
    ...batch.rows.map((row) => lineWith(row, labelOf(row))),
    ...[...batch.earlier, ...(withStrays ? strays() : [])].map((row) => row.line),
  ];
  const quoted = (cell) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const text = lines.map((line) => line.map(quoted).join(",") + "\r\n").join("");
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "checked.csv" }).click();
}

function parseLines(text) {
  const lines = [[]];
  for (const [, quoted, plain, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^,\r\n]*))(,|\r?\n|$)/g)) {
    lines.at(-1).push(quoted?.replaceAll('""', '"') ?? plain);
    if (end !== ",") lines.push([]);
  }
  return lines;
}

// Takes a saved file's answers for the rows that have none here. Counts those, and the answers that it left.
function loadFile(text) {
  const nameOf = (line) => JSON.stringify([line[ID], line[ROW_KEY]]);
  const answered = parseLines(text).slice(1).filter((line) => line[LABEL]);
  const labels = new Map(answered.map((line) => [nameOf(line), line[LABEL]]));
  const inFile = (row) => labels.get(nameOf(row.line));
  entries.sync();
  const open = batch.rows.filter((row) => !labelOf(row) && batch.cells.includes(inFile(row)));
  keep(open.map((row) => [row, inFile(row)]));
  const same = [
    ...batch.rows.filter((row) => labelOf(row) === inFile(row)),
    ...batch.earlier.filter((row) => row.line[LABEL] === inFile(row)),
  ];
  return { taken: open.length, left: labels.size - same.length };
}
