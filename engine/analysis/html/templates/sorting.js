// A column's heading sorts its table. Cells without a figure stay last in either order.
const collator = new Intl.Collator(undefined, { numeric: true });
for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const heading = button.parentElement;
    const body = heading.closest("table").tBodies[0];
    const numeric = heading.classList.contains("n");
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const entries = Array.from(body.rows, (row) => {
      const cell = row.cells[heading.cellIndex];
      return { row, key: numeric ? Number(cell.dataset.v) : cell.textContent };
    });
    entries.sort((a, b) =>
      numeric
        ? isNaN(a.key) - isNaN(b.key) || sign * (a.key - b.key)
        : sign * collator.compare(a.key, b.key),
    );
    body.replaceChildren();
    for (const { row } of entries) body.append(row);
  });
}
// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
