"use strict";
// Stored text reaches the page only as text nodes.

const byId = (id) => document.getElementById(id);
const matrix = byId("matrix");
const dialog = document.querySelector("dialog");
const rows = [...matrix.tBodies[0].rows];
const runs = JSON.parse(byId("runs").textContent);
const MARKS = { "+": "added", "-": "removed", "!": "invented", "⋮": "faint", "@": "faint" };
const EVIDENCE = {
  tested: "Tested: the case's tests were run on the answer's code.",
  matched: "Matched: no test was run. The answer's edit was compared with the real fix.",
  simulated: "Simulated: no test was run. An interpreter ran the answer and the real fix on made-up inputs.",
  rubric: "By rubric: only the answer's words were checked, and at most that its code compiles.",
  overruled: "Overruled: a person gave this verdict, in place of the grader's.",
};
// Characters that would be invisible, or would reorder the text around them.
const UNSEEN = /((?![\n\t])[\p{Cc}\p{Cf}\u2028\u2029])/u;

function visible(text) {
  const spelled = (letter) => `U+${letter.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  const parts = text.replaceAll("\r\n", "\n").split(UNSEEN);
  return parts.map((part, index) => (index % 2 ? element("mark", "", spelled(part)) : part));
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  for (const child of children.flatMap((it) => (typeof it === "string" ? visible(it) : (it ?? [])))) made.append(child);
  return made;
}

function code(text, marked) {
  const line = (it) => element("span", MARKS[it[0]] ?? "", `${it}\n`);
  const block = element("pre", "", marked ? text.split(/\r?\n/).map(line) : text);
  block.tabIndex = 0;
  return block;
}

const pane = (it) => (it?.text == null ? null : element("div", "", element("h4", "", it.title), code(it.text, it.marked)));

function copyable(purpose, command) {
  const [text, button] = [element("code", "", command), element("button", "", "Copy")];
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(text);
    navigator.clipboard?.writeText(command).then(() => button.replaceChildren("Copied"), () => {});
  });
  return element("p", "command", `${purpose} `, text, " ", button);
}

function overruling(attempt, count, run, id) {
  if (!attempt.evidence) return [];
  if (!run.overrule_command || !id) {
    return attempt.doubtful ? [element("p", "", "The suite's owner can settle it with ", element("code", "", "bugreplay review"), ".")] : [];
  }
  const command = (word) => `${run.overrule_command} ${id} ${word}${count > 1 ? ` --attempt ${attempt.number}` : ""}`;
  if (attempt.evidence === "overruled") return [copyable("To withdraw that:", command("--clear"))];
  const words = attempt.doubtful ? ["pass", "fail"] : [attempt.outcome === "pass" ? "fail" : "pass"];
  return words.map((word) => copyable(`If the answer is ${word === "pass" ? "right" : "wrong"}:`, command(word)));
}

// With `real`, the answer's edit stands beside the real fix.
function attemptViews(details, name, real) {
  const attempts = details.runs[name];
  return attempts.map((attempt) => {
    const answer = pane({ title: "The answer", text: attempt.answer });
    const edit = pane(attempt.edit);
    const facts = [attempt.evidence, ...attempt.usage].filter(Boolean).join(", ");
    const number = attempts.length > 1 ? `Attempt ${attempt.number}: ` : "";
    const commands = overruling(attempt, attempts.length, runs[name], details.id);
    const doubt = attempt.doubtful ? " The verdict is doubtful, so read the answer." : "";
    return element(
      "section",
      "",
      element("h3", "", `${number}${attempt.outcome}${attempt.doubtful ? "?" : ""}${facts && ` (${facts})`}`),
      attempt.evidence && element("p", "faint", EVIDENCE[attempt.evidence] + doubt),
      element("ul", "", attempt.reasons.map((reason) => element("li", "", reason))),
      attempt.doubtful ? commands : [],
      element("div", "pair", pane(real), edit ?? answer),
      edit && answer,
      attempt.doubtful ? [] : commands,
    );
  });
}

function sent(details, name, suffix) {
  const { system_prompt, is_an_agent } = runs[name];
  const prompt = is_an_agent
    ? { title: `The question, which is all that the agent was told${suffix}`, text: details.question }
    : { title: `The prompt${suffix}`, text: details.prompt };
  return element("div", "", pane({ title: `The system prompt${suffix}`, text: system_prompt }), pane(prompt));
}

function sideBySide(details, names) {
  const side = (name, when) => element("div", "", element("h3", "side", `${when}: ${name}`), attemptViews(details, name, null));
  const [earlier, later] = names.map((name) => JSON.stringify({ ...runs[name], overrule_command: null }));
  return [
    element("div", "pair sides", side(names[0], "Earlier"), side(names[1], "Later")),
    pane(details.real),
    earlier === later ? sent(details, names[1], "") : element("div", "pair", names.map((name) => sent(details, name, ` (${name})`))),
  ];
}

// The address says what the dialog shows, so that a cell can be linked to and Back closes it.
function followAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const [title, name, earlier] = ["case", "run", "against"].map((key) => asked.get(key));
  const index = rows.findIndex((row) => row.cells[0].firstChild.textContent === title);
  const details = index < 0 ? null : JSON.parse(byId(`case-${index}`).textContent);
  const has = (run) => details !== null && Object.hasOwn(details.runs, run);
  if (!has(name)) return dialog.close();
  byId("detail-title").textContent = `${title} · ${name}`;
  const views = has(earlier) ? sideBySide(details, [earlier, name]) : [attemptViews(details, name, details.real), sent(details, name, "")];
  byId("detail").replaceChildren(element("div", "", ...views));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

function go(address) {
  // A closed dialog leaves its entry in the history, and the next one takes that over.
  history[history.state?.isSpare ? "replaceState" : "pushState"](null, "", address);
  followAddress();
}

function open(button) {
  const cell = button.parentElement;
  const run = matrix.tHead.rows[0].cells[cell.cellIndex].dataset.run;
  go(`#${new URLSearchParams({ case: cell.parentElement.cells[0].firstChild.textContent, run })}`);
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
  const isAboutCells = outcome !== "" || onlyDoubtful;
  let shown = 0;
  for (const row of rows) {
    let hasMatch = false;
    for (const button of row.getElementsByTagName("button")) {
      const matches = button.dataset.outcomes.includes(outcome) && (!onlyDoubtful || button.classList.contains("doubtful"));
      const counts = !isAboutCells || !button.classList.contains("control");
      button.classList.toggle("passed-over", !(matches && counts));
      hasMatch ||= matches && counts;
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
document.querySelector("main").addEventListener("click", (event) => {
  if (event.target.tagName !== "A" || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(event.target.hash);
});
// A selection that starts inside and ends outside is a click on the backdrop too, and so is one on the scroll bar.
const isOutside = ({ clientX: x, clientY: y, target }) => {
  const box = dialog.getBoundingClientRect();
  return target === dialog && (x < box.left || x > box.right || y < box.top || y > box.bottom);
};
let wasPressedOutside = false;
dialog.addEventListener("pointerdown", (event) => (wasPressedOutside = isOutside(event)));
dialog.addEventListener("click", (event) => wasPressedOutside && isOutside(event) && dialog.close());
dialog.addEventListener("close", () => {
  if (!dialog.open && location.hash) history.replaceState({ isSpare: true }, "", location.href.split("#")[0]);
});
addEventListener("popstate", followAddress);
followAddress();
document.querySelector(".filters").addEventListener("change", filter);
// A reloaded page keeps its choices.
addEventListener("pageshow", filter);
