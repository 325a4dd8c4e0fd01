"use strict";

const filters = document.getElementById("filters");
const scenarios = [...document.querySelectorAll(".scenario")];
const count = (rows) => rows.reduce((sum, row) => sum + Number(row.dataset.count), 0);
const visible = () => scenarios.filter((row) => !row.hidden);

function matches({ dataset }) {
  const { outcome, tag, words } = filters.elements;
  return (
    (!outcome.value || dataset.outcome === outcome.value) &&
    (!tag.value || JSON.parse(dataset.tags).includes(tag.value)) &&
    words.value.toLowerCase().split(/\s+/).every((word) => dataset.words.toLowerCase().includes(word))
  );
}

function applyFilters() {
  for (const row of scenarios) row.hidden = !matches(row);
  for (const group of document.querySelectorAll(".rule, .feature")) {
    group.hidden = !group.querySelector(".scenario:not([hidden])");
  }
  filters.elements.shown.value = `Showing ${count(visible())} of ${count(scenarios)}`;
}

function reveal(hash) {
  const row = scenarios.find(({ id }) => `#${id}` === hash);
  if (!row) return;
  if (row.hidden) {
    filters.reset();
    applyFilters();
  }
  row.open = true;
  row.scrollIntoView();
}

function setOpen(rows, open) {
  for (const row of rows) row.open = open;
}

// Paper cannot be clicked, so all but the evidence is printed open.
function openForPrint() {
  const opened = document.querySelectorAll(":is(.scenario, .view):not([open])");
  setOpen(opened, true);
  addEventListener("afterprint", () => setOpen(opened, false), { once: true });
}

addEventListener("beforeprint", openForPrint);

if (filters) {
  filters.hidden = false;
  filters.addEventListener("input", applyFilters);
  filters.addEventListener("submit", (event) => event.preventDefault());
  filters.elements.expand.addEventListener("click", () => setOpen(visible(), true));
  filters.elements.collapse.addEventListener("click", () => setOpen(scenarios, false));
  for (const link of document.links) link.addEventListener("click", () => reveal(link.hash));
  addEventListener("hashchange", () => reveal(location.hash));
  applyFilters();
  reveal(location.hash);
}
