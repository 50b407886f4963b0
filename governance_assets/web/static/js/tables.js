// On a narrow screen a row becomes a card, in which each cell is labelled with its column's heading.
for (const table of document.querySelectorAll("table:has(thead):not(.recommendations)")) {
  const headings = [...table.tHead.rows[0].cells].map((cell) => (cell.querySelector(".unseen") ? "" : cell.textContent.trim()));
  const first = headings.findIndex(Boolean);
  for (const cell of table.querySelectorAll("td")) {
    if (cell.cellIndex > first && headings[cell.cellIndex]) cell.dataset.label = headings[cell.cellIndex];
    if (!cell.textContent.trim() && !cell.querySelector("input")) cell.classList.add("blank");
  }
}
