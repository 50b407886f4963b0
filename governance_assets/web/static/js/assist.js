// The SQL editor. Its draft is kept in this browser, and after the # of the address, which no server or proxy is sent.
import { Editor } from "./editor.js";
import { filled, suggest } from "./suggestions.js";
import { Typeahead } from "./typeahead.js";

const PAUSE = 80;
const [next, nothing, container] = ["next", "nothing", "editor"].map((id) => document.getElementById(id));
const draft = `governance-draft:${container.dataset.user}`;
const editor = new Editor(container);
const typeahead = new Typeahead(editor, take);

// Suggestions fit only the text and the cursor that they were asked for, so any change empties them.
let suggestions = [];
let [turn, timer, askedAt] = [0, 0, 0];
let [wantsList, wantsFirst, isLeaving, isChoosing] = [false, false, false, false];

function take({ text, start, end }) {
  editor.replace(start, end, text);
  wantsList = false;
}

function recommendation(one, index) {
  const confidence = one.confidence < 0.01 ? "<1%" : `${Math.round(100 * one.confidence)}%`;
  const item = filled("recommendation", { ...one, confidence, place: index + 1, evidence: one.evidence.join(" · ") });
  item.querySelector("meter").value = one.confidence;
  item.querySelector("button").addEventListener("click", () => suggestions.includes(one) && take(one));
  return item;
}

async function refresh() {
  const [mine, sql] = [turn, editor.text];
  history.replaceState(null, "", sql ? `#${new URLSearchParams({ sql })}` : location.pathname);
  let [found, message] = [[], "Nothing to suggest here. Go on typing, or move the cursor."];
  try {
    found = await suggest(sql, editor.cursor);
  } catch (error) {
    message = error.message;
  }
  if (mine !== turn) return;
  suggestions = found;
  next.replaceChildren(...found.map(recommendation));
  next.ariaBusy = false;
  Object.assign(nothing, { hidden: found.length > 0, textContent: message });
  if (document.activeElement !== editor.input) return;
  if (wantsFirst && found.length) take(found[0]);
  else if (wantsList) typeahead.open(found);
}

function changed() {
  [suggestions, turn, askedAt] = [[], turn + 1, editor.cursor];
  wantsList = wantsFirst = isChoosing = false;
  next.ariaBusy = true;
  typeahead.close();
  clearTimeout(timer);
  timer = setTimeout(refresh, PAUSE);
}

/** Tab takes the chosen suggestion, or else the first, and waits for it if it is on its way. */
function complete() {
  if (editor.cursor !== askedAt) changed();
  if (typeahead.chosen ?? suggestions[0]) take(typeahead.chosen ?? suggestions[0]);
  else wantsFirst = true;
}

/** Says whether the key was used. Enter takes only what was chosen on purpose, and else starts a line. */
function pressed({ key, code, ctrlKey, altKey, shiftKey, isComposing }) {
  const digit = altKey && !ctrlKey && /^Digit([1-9])$/.exec(code);
  if (isComposing) {
    return false;
  } else if (digit && suggestions[digit[1] - 1]) {
    take(suggestions[digit[1] - 1]);
  } else if (ctrlKey && code === "Space") {
    wantsList = isChoosing = true;
    typeahead.open(suggestions);
  } else if (key === "Escape") {
    wantsList = wantsFirst = false;
    typeahead.close();
  } else if (key === "Tab" && !shiftKey && !isLeaving) {
    complete();
  } else if (!typeahead.chosen || shiftKey) {
    return false;
  } else if (key === "ArrowDown" || key === "ArrowUp") {
    isChoosing = true;
    typeahead.move(key === "ArrowDown" ? 1 : -1);
  } else if (key === "Enter" && isChoosing) {
    take(typeahead.chosen);
  } else {
    return false;
  }
  return true;
}

editor.input.addEventListener("keydown", (event) => {
  if (pressed(event)) event.preventDefault();
  if (event.key !== "Shift") isLeaving = event.key === "Escape";
});
editor.input.addEventListener("input", ({ inputType = "" }) => {
  const wanted = wantsList;
  localStorage.setItem(draft, editor.text);
  changed();
  wantsList = inputType === "insertText" || (inputType.startsWith("delete") && wanted);
});
for (const type of ["keyup", "click"]) editor.input.addEventListener(type, () => editor.cursor !== askedAt && changed());
editor.input.addEventListener("blur", () => typeahead.close());
container.addEventListener("scroll", () => typeahead.chosen && typeahead.open(suggestions));

/** A link's SQL replaces the draft as an edit, so that Ctrl-Z brings the draft back. */
function load(sql) {
  if (sql !== null && sql !== editor.text) editor.replace(0, editor.text.length, sql);
  changed();
}
const linked = () => new URLSearchParams(location.hash.slice(1)).get("sql");
window.addEventListener("hashchange", () => load(linked()));
editor.input.value = localStorage.getItem(draft) ?? "";
editor.input.dispatchEvent(new Event("input"));
editor.input.focus();
load(linked());
