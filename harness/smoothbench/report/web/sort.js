const collator = new Intl.Collator(undefined, { numeric: true });

for (const header of document.querySelectorAll("th")) {
  header.addEventListener("click", () => {
    const body = header.closest("table").tBodies[0];
    const cells = Array.from(body.rows, (row) => row.cells[header.cellIndex]);
    const numeric = cells.some((cell) => "value" in cell.dataset);
    // Scores start with the highest; names and ranks with the first.
    const scores = numeric && !header.closest(".ranks");
    const descending = header.ariaSort ? header.ariaSort === "ascending" : scores;
    const blank = (cell) => (numeric ? !("value" in cell.dataset) : !cell.textContent);
    const order = (a, b) => (numeric ? a.dataset.value - b.dataset.value : collator.compare(a.textContent, b.textContent));
    cells.sort((a, b) => blank(a) - blank(b) || (descending ? order(b, a) : order(a, b)) || 0);
    body.append(...cells.map((cell) => cell.parentElement));
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = descending ? "descending" : "ascending";
  });
}
