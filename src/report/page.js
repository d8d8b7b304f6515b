"use strict";
// Stored text reaches the page only as text nodes.

const byId = (id) => document.getElementById(id);
const matrix = byId("matrix");
const dialog = document.querySelector("dialog");
const rows = [...matrix.tBodies[0].rows];
const MARKS = { "+": "added", "-": "removed", "!": "invented", "⋮": "faint", "@": "faint" };

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function code(text, marked) {
  const block = element("pre", "", marked ? "" : text);
  block.tabIndex = 0;
  if (marked) {
    for (const line of text.split("\n")) block.append(element("span", MARKS[line[0]] ?? "", `${line}\n`));
  }
  return block;
}

const pane = ({ title, text, marked }) => element("div", "", element("h4", "", title), code(text, marked));

function attemptView(attempt, title, real) {
  const answer = attempt.answer === null ? null : { title: "The answer", text: attempt.answer };
  const beside = [real, attempt.edit ?? answer].filter(Boolean);
  return element(
    "section",
    "",
    element("h3", "", title),
    element("ul", "", ...attempt.reasons.map((reason) => element("li", "", reason))),
    element("div", "pair", ...beside.map(pane)),
    attempt.edit && answer ? pane(answer) : "",
  );
}

function open(button) {
  const cell = button.parentElement;
  const row = cell.parentElement;
  const details = JSON.parse(byId(`case-${rows.indexOf(row)}`).textContent);
  const model = matrix.tHead.rows[0].cells[cell.cellIndex].textContent;
  byId("detail-title").textContent = `${row.cells[0].firstChild.textContent} · ${model}`;
  const attempts = details.cells[cell.cellIndex - 1];
  const views = attempts.map((attempt, index) => {
    const number = attempts.length > 1 ? `Attempt ${index + 1}: ` : "";
    return attemptView(attempt, number + attempt.verdict, details.real);
  });
  const prompt = details.prompt === null ? "" : pane({ title: "The prompt", text: details.prompt });
  byId("detail").replaceChildren(...views, prompt);
  dialog.showModal();
  dialog.scrollTop = 0;
}

// One cell is a tab stop, and the arrow keys move it: ten thousand stops would trap a keyboard.
let stop = null;
function moveStop(button) {
  if (stop) stop.tabIndex = -1;
  stop = button;
  if (stop) stop.tabIndex = 0;
}

function neighbour(button, down, across) {
  const cell = button.parentElement;
  let [y, x] = [rows.indexOf(cell.parentElement) + down, cell.cellIndex + across];
  for (; rows[y]?.cells[x]; y += down, x += across) {
    const found = rows[y].hidden ? null : rows[y].cells[x].querySelector("button");
    if (found) return found;
  }
  return button;
}

function filter() {
  const [outcome, tag, agreement] = ["outcome", "tag", "agreement"].map((id) => byId(id).value);
  const onlyDoubtful = byId("doubt").checked;
  let shown = 0;
  for (const row of rows) {
    let hasMatch = false;
    for (const button of row.getElementsByTagName("button")) {
      const matches = button.dataset.outcomes.includes(outcome) && (!onlyDoubtful || button.classList.contains("doubtful"));
      button.classList.toggle("passed-over", !matches);
      hasMatch ||= matches;
    }
    const hasTag = !tag || row.dataset.tags.split("\n").includes(tag);
    row.hidden = !(hasMatch && hasTag && (!agreement || row.dataset.agreement === agreement));
    shown += row.hidden ? 0 : 1;
  }
  byId("shown").textContent = `${shown} of ${rows.length} shown`;
  moveStop(matrix.querySelector("tr:not([hidden]) button"));
}

matrix.addEventListener("click", ({ target }) => {
  if (target.tagName !== "BUTTON") return;
  moveStop(target);
  open(target);
});
matrix.addEventListener("keydown", (event) => {
  const step = { ArrowDown: [1, 0], ArrowUp: [-1, 0], ArrowRight: [0, 1], ArrowLeft: [0, -1] }[event.key];
  if (!step) return;
  event.preventDefault();
  moveStop(neighbour(event.target, ...step));
  stop.focus();
});
dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
document.querySelector(".filters").addEventListener("change", filter);
// A reloaded page keeps its choices.
addEventListener("pageshow", filter);
