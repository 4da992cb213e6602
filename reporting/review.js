// The page: one row at a time, and the ways to answer it. An answer is a number, its place in `names`.

const SETTLING_MS = 350;  // nobody judges a row sooner, so an answer that early is a double tap or a slipped finger
const MOST_MATCHES = 200;

const $ = (id) => document.getElementById(id);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[\s_-]+/g, " ").trim().toLowerCase();

const names = [...batch.classes, ...batch.others];
const searched = batch.classes.map(folded);
const [UNDECIDED, NO_CLASS] = [batch.classes.length, batch.classes.length + 1];
const listsAll = batch.classes.length <= 10;  // then each class keeps its key from row to row
// Where classes are numbers, a digit's key must never stand for another one. Nor should a search's first key answer.
const areDigits = batch.classes.every((name) => /^\d$/.test(name));
const numbered = batch.classes.filter((name) => /^\W?\d/.test(name));
const hasNumbers = numbered.length > (listsAll ? 0 : batch.classes.length / 2);
const KEYS = hasNumbers ? "abcdefghij" : "1234567890";
const STARTS_A_SEARCH = hasNumbers ? /^\d$/ : /^\p{L}$/u;
const longCells = batch.rows.flatMap((row) => row.values).filter(([, value]) => value.length > 30);
const longColumns = new Set(longCells.map(([name]) => name));  // those get the page's whole width

entries.sync();
let at = Math.max(0, batch.rows.findIndex((row) => !labelOf(row)));
let isSettling = false;
let isSearching = false;
let proposed = -1;  // the place among the matches of the one that Enter chooses
const changes = [];  // for Undo

const answerOf = (row) => batch.cells.indexOf(labelOf(row));

// The classes on offer without a search.
function usualChoices() {
  const row = batch.rows[at];
  const usual = listsAll ? [...batch.classes.keys()] : row.classes;
  const numbers = new Set([...usual, batch.classes.indexOf(row.guess), answerOf(row)]);
  return [...numbers].filter((number) => number >= 0 && number < batch.classes.length);
}

// The classes that hold every typed word, the closest first.
function matches() {
  const typed = $("name").value.trim(), query = folded(typed);
  const ranks = searched.map((name, number) => [
    batch.classes[number] === typed,
    name === query,
    name.startsWith(query),
    name.includes(` ${query}`),
    query.split(" ").every((word) => name.includes(word)),
  ].indexOf(true));
  return [...ranks.keys()].filter((number) => ranks[number] >= 0).sort((a, b) => ranks[a] - ranks[b]);
}

// The key of each answer that has one.
function answerKeys() {
  const choices = isSearching ? [] : usualChoices().slice(0, KEYS.length);
  const ofClasses = choices.map((number, place) => [number, areDigits ? names[number] : KEYS[place]]);
  return new Map([...ofClasses, [UNDECIDED, "?"], [NO_CLASS, "!"]]);
}

function answerButton(number, key) {
  const row = batch.rows[at], button = make("button");
  // The system decides how slow a double click may be, and counts its clicks in `detail`.
  button.onclick = (event) => event.detail > 1 || answer(number);
  if (key) {
    button.append(make("kbd", { textContent: key, ariaHidden: "true" }));
    button.setAttribute("aria-keyshortcuts", key);
  }
  button.append(make("bdi", { textContent: names[number] }));
  if (row.classes.includes(number)) Object.assign(button, { className: "candidate", title: "One of the row's candidates" });
  button.setAttribute("aria-pressed", labelOf(row) === batch.cells[number]);
  button.setAttribute("aria-disabled", isSettling);
  return button;
}

function showChoices() {
  const found = isSearching ? matches() : usualChoices(), keys = answerKeys();
  const buttons = (numbers) => numbers.map((number) => answerButton(number, keys.get(number)));
  $("choices").replaceChildren(...buttons(isSearching ? found.slice(0, MOST_MATCHES) : found));
  $("choices").scrollTop = 0;
  $("others").replaceChildren(...buttons([UNDECIDED, NO_CLASS]));
  // Beside a few candidates, the words alone would seem to mean "another class".
  if (!listsAll) $("others").lastChild.append(make("small", { textContent: `none of all ${batch.classes.length} classes` }));
  $("matches").textContent = isSearching ? aboutMatches(found) : "";
  $("choices").children[proposed]?.classList.add("proposed");
  $("choices").children[proposed]?.scrollIntoView({ block: "nearest" });
}

function aboutMatches(found) {
  if (!found.length) return "No class has that in its name.";
  const more = found.length > MOST_MATCHES ? ` Type more to see past the first ${MOST_MATCHES}.` : "";
  const choice = proposed < 0 ? "" : ` Enter chooses ${names[found[proposed]]}.`;
  return `${found.length} of ${batch.classes.length} classes.${choice}${more}`;
}

function showProgress() {
  const done = batch.rows.filter(labelOf).length, unsaved = countUnsaved(), stray = strays().length;
  Object.assign($("progress"), { max: batch.rows.length, value: done });
  $("count").textContent = `${done} of ${batch.rows.length} answered`;
  $("unsaved").textContent = unsaved ? `, ${unsaved} not saved` : "";
  const danger = entries.areKept ? "" : "This browser cannot keep your answers. Save them before you leave this tab.";
  if ($("danger").textContent !== danger) $("danger").textContent = danger;  // or a screen reader would repeat it
  $("strays").hidden = !stray;
  $("strays").lastChild.textContent = `Also save ${counted(stray, "answer")} from another page of this data set.`;
  $("back").disabled = at === 0;
  $("next").disabled = at === batch.rows.length - 1;
  $("undo").disabled = !changes.length;
  $("clear").disabled = !labelOf(batch.rows[at]);
}

function showRow() {
  const row = batch.rows[at];
  // A picture's id is often its file's name, which may give the class away.
  $("place").textContent = `Row ${at + 1}` + (row.pictures.length ? "" : `, id ${row.id}`);
  $("pictures").replaceChildren(...row.pictures.map((src) => make("img", { src, alt: "The picture to label" })));
  $("values").replaceChildren(...row.values.flatMap(([name, value]) => {
    const className = longColumns.has(name) ? "long" : "";
    return [make("dt", { textContent: name, className }), make("dd", { textContent: value, className, dir: "auto" })];
  }));
  $("row").scrollTop = 0;
  $("guess").textContent = row.guess ? `The model is unsure of this row. Its guess: ${row.guess}` : "";
}

function tell(text) {
  $("notice").textContent = text;
}

function goTo(place) {
  at = Math.min(Math.max(place, 0), batch.rows.length - 1);
  tell(countUnsaved() && batch.rows.every(labelOf) ? "All rows are answered. Save your answers." : "");
  showRow();
  endSearch();
  showProgress();
}

function endSearch() {
  [$("name").value, isSearching, proposed] = ["", false, -1];
  showChoices();
}

// On a button, Space or Enter would answer the next row too. In the search field, a phone's keyboard would hide it.
function focusRow() {
  $("row").focus({ preventScroll: true });
}

function setLabel(label) {
  const row = batch.rows[at];
  changes.push({ place: at, label: labelOf(row) });
  keep([[row, label]]);
  $("last").textContent = `Row ${at + 1}: ${names[answerOf(row)] ?? "cleared"}`;
}

function answer(number) {
  if (isSettling) return;
  setLabel(batch.cells[number]);
  isSettling = true;
  setTimeout(settle, SETTLING_MS);
  const open = [...batch.rows.keys()].filter((place) => !labelOf(batch.rows[place]));
  goTo(open.find((place) => place > at) ?? open[0] ?? at + 1);
  focusRow();
}

function settle() {
  isSettling = false;
  for (const button of document.querySelectorAll("[aria-disabled]")) button.setAttribute("aria-disabled", false);
}

function clearAnswer() {
  if (isSettling || !labelOf(batch.rows[at])) return;
  setLabel("");
  goTo(at);
  focusRow();
}

function undo() {
  if (!changes.length) return;
  const { place, label } = changes.pop();
  keep([[batch.rows[place], label]]);
  $("last").textContent = "Undone";
  goTo(place);
  focusRow();
}

function save() {
  saveFile($("carry").checked);
  const skipped = batch.rows.slice(0, batch.rows.findLastIndex(labelOf) + 1).filter((row) => !labelOf(row)).length;
  tell(skipped
    ? `You skipped ${counted(skipped, "row")}. Leaving out hard rows makes the labels look better than they are, so `
      + `answer “${names[UNDECIDED]}” there and save again.`
    : "Look for checked.csv among your downloads. If there are several, give Candor the newest.");
  showProgress();
}

async function load() {
  const [file] = $("file").files;
  if (!file) return;
  const { taken, left } = loadFile(await file.text());
  $("file").value = "";
  const open = batch.rows.findIndex((row) => !labelOf(row));
  goTo(open < 0 ? at : open);
  const rest = ` Keep that file: this page did not take ${counted(left, "answer")} for other rows, or unlike yours here.`;
  tell(`Loaded ${counted(taken, "answer")}.${left ? rest : ""}`);
  $("row").focus();
}

function search() {
  [isSearching, proposed] = [true, $("name").value.trim() ? 0 : -1];
  showChoices();
}

function onSearchKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing) return;
  if (step) {
    event.preventDefault();
    isSearching = true;
    proposed = Math.max(0, Math.min(proposed + step, matches().length - 1, MOST_MATCHES - 1));
    showChoices();
  } else if (event.key === "Escape") {
    endSearch();
    focusRow();
  }
}

function onKey(event) {
  // A held key may move through the rows, but must not answer them, nor press the button that has the focus.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (event.repeat && !event.key.startsWith("Arrow")) return;
  if (event.ctrlKey || event.metaKey || event.altKey) {
    if (event.key === "z" && !event.altKey) undo();
    return;
  }
  const [number] = [...answerKeys()].find(([, key]) => key === event.key) ?? [];
  if (number !== undefined) answer(number);
  else if (event.key === "ArrowLeft") goTo(at - 1);
  else if (event.key === "ArrowRight") goTo(at + 1);
  else if (event.key === "Backspace") clearAnswer();
  else if (event.key === "Escape") endSearch();
  else if (!listsAll && event.key === "/") $("name").focus();
  else {
    if (!listsAll && STARTS_A_SEARCH.test(event.key)) $("name").focus();  // the key goes on into the field
    return;
  }
  event.preventDefault();
}

function onOtherTab() {
  const before = labelOf(batch.rows[at]);
  entries.sync();
  if (labelOf(batch.rows[at]) !== before) showChoices();
  showProgress();
}

$("back").onclick = () => goTo(at - 1);
$("next").onclick = () => goTo(at + 1);
$("undo").onclick = (event) => event.detail > 1 || undo();
$("clear").onclick = clearAnswer;
$("save").onclick = (event) => event.detail > 1 || save();
$("load").onclick = () => $("file").click();
$("file").onchange = load;
$("name").oninput = () => ($("name").value ? search() : endSearch());
$("name").onclick = search;  // which lists all classes while the field is empty
$("other").onsubmit = (event) => {
  event.preventDefault();
  const number = matches()[proposed];
  if (number !== undefined) answer(number);
};
document.addEventListener("keydown", (event) => (event.target === $("name") ? onSearchKey : onKey)(event));
addEventListener("storage", onOtherTab);
addEventListener("focus", onOtherTab);
addEventListener("beforeunload", (event) => countUnsaved() && event.preventDefault());

$("other").hidden = $("search-keys").hidden = listsAll;
goTo(at);
if (location.protocol === "file:") {
  $("folder").textContent = `This page is from the run in ${decodeURIComponent(new URL(".", location).pathname)}`;
}
