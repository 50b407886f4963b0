// Type-ahead for each input with `data-names`, which says what it names. `data-names-by` lets a choice say that.
const PAUSE = 100;

document.querySelectorAll("input[data-names]").forEach((input, number) => {
  const list = Object.assign(document.createElement("datalist"), { id: `names-${number}` });
  const choice = input.form.elements[input.dataset.namesBy];
  let [turn, timer] = [0, 0];
  document.body.append(list);
  input.setAttribute("list", list.id);
  input.autocomplete = "off";

  async function offer() {
    const mine = ++turn;
    // In a list of names, the last is being typed.
    const before = "several" in input.dataset ? /^(.*;\s*)?/.exec(input.value)[0] : "";
    const asked = new URLSearchParams({ kind: choice?.value ?? input.dataset.names, q: input.value.slice(before.length) });
    const answer = await fetch(`/names?${asked}`, { redirect: "manual" }).catch(() => null);
    const found = answer?.ok ? await answer.json() : [];
    if (mine === turn) list.replaceChildren(...found.map(({ value, label }) => new Option(label, before + value)));
  }

  function follow() {
    const { hint } = choice.selectedOptions[0].dataset;
    if (hint !== undefined) Object.assign(input, { hidden: !hint, placeholder: hint });
    for (const one of input.form.querySelectorAll("[data-unless]")) one.hidden = one.dataset.unless === choice.value;
    for (const one of input.form.querySelectorAll("[data-only]")) one.hidden = one.dataset.only !== choice.value;
  }

  input.addEventListener("focus", offer);
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(offer, PAUSE);
  });
  choice?.addEventListener("change", follow);
  if (choice) follow();
});
