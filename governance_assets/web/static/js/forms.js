// Sends a steward's forms in the background, so that a refusal shows in the form and nothing typed is lost.
const PLACE = "governance-scroll";
let isBusy = false;

function tell(form, button, message, signIn) {
  const problem = Object.assign(document.createElement("p"), { className: "problem", role: "alert" });
  // A message marks names with backticks.
  problem.append(...message.split("`").map((text, at) => (at % 2 ? Object.assign(document.createElement("code"), { textContent: text }) : text)));
  if (signIn) problem.append(" ", Object.assign(document.createElement("a"), { href: "/", target: "_blank", textContent: "Sign in" }));
  (!button || form.contains(button) ? form : (button.closest("tr")?.querySelector(".main") ?? form)).append(problem);
  problem.scrollIntoView({ block: "nearest" });
}

async function send(form, button) {
  // A field called `name` or `id` hides the form's property of that name, so attributes are read.
  const action = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const body = new URLSearchParams(new FormData(form, button));
  const answer = await fetch(action, { method: "POST", body, headers: { "x-requested-with": "fetch" } }).catch(() => null);
  const said = await answer?.json().catch(() => null);
  if (said?.go) return said.go;
  if (answer?.status === 401) tell(form, button, "Your session has ended. Sign in in another tab, then send this again.", true);
  else tell(form, button, said?.error ?? "The server does not answer. Send this again in a moment.");
  for (const offer of form.querySelectorAll("[data-if-unknown]")) offer.hidden = answer?.status !== 404 || action !== "/add";
}

function busy(is) {
  isBusy = is;
  document.body.classList.toggle("busy", is);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post" || !form.querySelector("[name=back]")) return;
  event.preventDefault();
  if (isBusy) return;
  busy(true);
  document.querySelectorAll(".problem").forEach((old) => old.remove());
  const next = await send(form, event.submitter);
  if (!next) return busy(false);
  sessionStorage.setItem(PLACE, JSON.stringify([form.querySelector("[name=back]").value, scrollY]));
  location.assign(next);
});

// After an edit, the page is where it was.
const [back, top] = JSON.parse(sessionStorage.getItem(PLACE) ?? "[]");
sessionStorage.removeItem(PLACE);
if (back && (location.pathname + location.search).startsWith(back)) scrollTo(0, top);
window.addEventListener("pageshow", () => busy(false));
