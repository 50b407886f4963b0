// While rows are ticked, the controls for them all take the filter's place. A list with `data-keys` takes keys too.
const PLACE = "governance-row";
const [many, all] = ["many", "all"].map((id) => document.getElementById(id));
const boxes = [...document.querySelectorAll("input[form=many]")];
const rows = [...document.querySelectorAll("table[data-keys] tbody tr")];
let current = -1;

function show() {
  const count = boxes.filter((box) => box.checked).length;
  many.hidden = count === 0;
  document.querySelector("[data-while-none-selected]").hidden = count > 0;
  many.querySelector("output").value = `${count} selected`;
  all.checked = count === boxes.length;
  all.indeterminate = count > 0 && !all.checked;
}

function move(to) {
  current = Math.max(0, Math.min(rows.length - 1, to));
  rows.forEach((row, at) => row.classList.toggle("current", at === current));
  boxes[current].focus({ preventScroll: true });
  rows[current].scrollIntoView({ block: "nearest" });
}

function decide(key) {
  const within = key === "u" ? document.querySelector(".toast") : many.hidden ? rows[current] : many;
  const button = within?.querySelector(`[data-key=${key}]`);
  if (button) sessionStorage.setItem(PLACE, many?.hidden ? current : boxes.findIndex((box) => box.checked));
  button?.click();
}

function pressed({ key, ctrlKey, altKey, metaKey, repeat, target }) {
  if (ctrlKey || altKey || metaKey || target.matches("input:not([type=checkbox]), textarea, select")) return;
  if (key === "u" && !repeat) decide(key);
  else if (!rows.length) return;
  else if (key === "j" || key === "k") move(current + (key === "j" ? 1 : -1));
  else if (key === "x") boxes[current]?.click();
  else if (key === "*") all.click();
  else if ((key === "a" || key === "d") && !repeat) decide(key);
}

if (many && all) {
  all.addEventListener("change", () => boxes.forEach((box) => (box.checked = all.checked)));
  document.addEventListener("change", show);
  window.addEventListener("pageshow", show);
  show();
}
// A page that the last decision emptied still takes the key for Undo.
const place = sessionStorage.getItem(PLACE);
sessionStorage.removeItem(PLACE);
if (rows.length || place !== null) document.addEventListener("keydown", pressed);
if (rows.length && place !== null) move(Number(place));
