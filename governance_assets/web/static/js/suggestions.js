// Asks the API what comes next, and shows a suggestion in a template, always as text.

/** The API counts characters, and JavaScript counts UTF-16 units. */
export async function suggest(sql, cursor) {
  const characters = [...sql];
  const answer = await fetch("/api/v1/suggestions", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ sql, cursor: [...sql.slice(0, cursor)].length, top: 9 }),
  }).catch(() => {
    throw new Error("The server does not answer. Your text is kept in this browser.");
  });
  const body = await answer.json();
  if (!answer.ok) throw new Error(body.error);
  const units = (count) => characters.slice(0, count).join("").length;
  return body.map((one) => ({ ...one, start: units(one.start), end: units(one.end) }));
}

export function filled(template, fields) {
  const item = document.getElementById(template).content.firstElementChild.cloneNode(true);
  for (const slot of item.querySelectorAll("[data-field]")) slot.textContent = fields[slot.dataset.field];
  return item;
}
