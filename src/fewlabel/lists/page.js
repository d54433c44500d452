"use strict";
const STEP = 100; // rows are drawn this many at a time, which keeps a long list quick
const body = document.querySelector("tbody");
const search = document.getElementById("search");
const more = document.getElementById("more");
const filters = [...document.querySelectorAll("select")];
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const byRank = [...body.rows].map((row) => ({ row, text: plain([...row.cells].map((cell) => cell.textContent).join(" ")) }));
let students = byRank;
let drawn = STEP;

function show() {
  const words = plain(search.value).split(/\s+/);
  const chosen = filters.filter((filter) => filter.value);
  let found = 0;
  for (const { row, text } of students) {
    const matches = words.every((word) => text.includes(word)) &&
      chosen.every((filter) => row.dataset["f" + filter.dataset.filter] === filter.value);
    row.hidden = !matches;
    row.classList.toggle("later", matches && found >= drawn);
    found += matches;
  }
  more.hidden = found <= drawn;
  document.getElementById("count").textContent = found + " of " + students.length + " students";
}

function sortBy(heading, isNumber) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = byRank.map((student) => {
    const cell = student.row.cells[heading.cellIndex];
    return { student, key: cell.dataset.value ?? cell.textContent };
  });
  keyed.sort((a, b) => sign * (isNumber ? a.key - b.key : collator.compare(a.key, b.key)));
  students = keyed.map(({ student }) => student);
  body.replaceChildren();
  for (const { row } of students) body.append(row);
  show();
}

for (const control of [search, ...filters]) {
  control.addEventListener("input", () => { drawn = STEP; show(); });
}
for (const button of document.querySelectorAll("thead button")) {
  button.addEventListener("click", () => sortBy(button.parentNode, button.dataset.order === "number"));
}
more.addEventListener("click", () => { drawn += 5 * STEP; show(); });
document.querySelector("thead th").setAttribute("aria-sort", "ascending");
show();
