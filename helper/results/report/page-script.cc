// SPDX-License-Identifier: GPL-2.0-only

#include "html.h"

namespace ns3::themis
{

// The page is whole without this. It reads all that it needs from the page, and adds only text.
const char* const PAGE_SCRIPT = R"js(
"use strict";

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const UNITS = new Map(Object.entries({
  "": 1, b: 1, kb: 1e3, mb: 1e6, gb: 1e9, tb: 1e12, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30, tib: 2 ** 40,
  ps: 1e-12, ns: 1e-9, us: 1e-6, ms: 1e-3, s: 1, bps: 1, kbps: 1e3, mbps: 1e6, gbps: 1e9, tbps: 1e12,
}));

// The number with which a text starts, in its base unit, or NaN.
function readNumber(text) {
  const match = /^(?:up to )?([-+]?\d*\.?\d+(?:e[-+]?\d+)?) ?([a-z]*)(?![\w.-])/.exec(text.toLowerCase());
  return match ? match[1] * UNITS.get(match[2]) : NaN;
}

// Numbers come first, then words, then cells that have no value, whichever the direction.
const collator = new Intl.Collator("en", {numeric: true});
function compareCells(a, b, direction) {
  const kind = cell => !isNaN(cell.number) ? 0 : ["", "-", "failed"].includes(cell.text) ? 2 : 1;
  return kind(a) - kind(b) || direction * (a.number - b.number || collator.compare(a.text, b.text));
}

// A term is the start of a word, or compares a column: "size>=4MiB", "scheduler=themis".
function makeTest(term, headings) {
  const [, name, operator, value] = /^([^<>=]+)([<>]=?|=)(.+)$/.exec(term) ?? [];
  const column = headings.includes(name) ? headings.indexOf(name)
                                         : headings.findIndex(heading => name && heading.startsWith(name));
  if (column < 0) {
    const start = /^[a-z0-9]/.test(term) ? "(^|[^a-z0-9.])" : "";
    const word = new RegExp(start + term.replace(/[^a-z0-9]/g, "\\$&"));
    return cells => cells.some(cell => word.test(cell.text));
  }
  const number = readNumber(value);
  return cells => {
    const cell = cells[column];
    return operator.includes("=") && (cell.number === number || cell.text === value) ||
           operator.includes("<") && cell.number < number || operator.includes(">") && cell.number > number;
  };
}

function addFilter(table, rows) {
  const headings = [...table.tHead.rows[0].cells].map(cell => cell.textContent.toLowerCase().replaceAll(" ", ""));
  const input = make("input", {type: "search", placeholder: "words, or column<number", autocomplete: "off"});
  const count = make("output", {className: "aside"});
  input.oninput = () => {
    const terms = input.value.toLowerCase().replace(/\s*([<>=]+)\s*/g, "$1").split(/\s+/).filter(Boolean);
    const tests = terms.map(term => makeTest(term, headings));
    for (const row of rows) row.element.hidden = !tests.every(test => test(row.cells));
    count.value = `${rows.filter(row => !row.element.hidden).length} of ${rows.length} rows`;
  };
  input.oninput();
  table.parentNode.before(make("div", {className: "controls"}, make("label", {}, "Filter", input), count));
}

// A heading sorts upwards, then downwards, and then restores the order of the sweep.
function addSorting(table, rows) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const onclick = () => {
      const [order, direction] = {null: ["ascending", 1], ascending: ["descending", -1], descending: []}[
          heading.getAttribute("aria-sort")];
      for (const other of headings) other.removeAttribute("aria-sort");
      const sorted = [...rows];
      if (order) {
        heading.setAttribute("aria-sort", order);
        sorted.sort((a, b) => compareCells(a.cells[column], b.cells[column], direction));
      }
      for (const row of sorted) table.tBodies[0].append(row.element);
    };
    heading.replaceChildren(make("button", {type: "button", onclick}, heading.textContent));
  });
}

for (const table of document.querySelectorAll("table")) {
  const rows = [...table.tBodies[0].rows].map(element => ({
    element,
    cells: [...element.cells].map(cell => ({text: cell.textContent.toLowerCase(), number: readNumber(cell.textContent)})),
  }));
  if (rows.length > 1) {
    if (table.closest("#main-table") || rows.length > 8) addFilter(table, rows);
    addSorting(table, rows);
  }
}

function addMapControls(maps) {
  const hint = "Point at a link or tap it for its numbers. In a picture that has the focus, the arrow keys go from the worst link down.";
  const readout = make("p", {id: "readout"});
  readout.setAttribute("role", "status");
  maps.append(readout);
  let chosen = null;
  function choose(link) {
    chosen?.classList.remove("chosen");
    (chosen = link)?.classList.add("chosen");
    readout.className = link ? "" : "idle";
    readout.textContent = link ? link.firstChild.textContent : hint;
  }

  function equip(svg) {
    const links = [...svg.querySelector(".links").children];
    for (const link of links) {
      const halves = [...link.querySelectorAll("path:not(.worst)")];
      const reach = halves[0].cloneNode();
      reach.setAttribute("class", "reach");
      reach.setAttribute("d", halves.map(half => half.getAttribute("d")).join(""));
      halves[0].before(reach);
      link.onpointerover = link.onclick = () => choose(link);
    }
    function listWorstFirst() {
      const measure = document.getElementById("by-load").checked ? "load" : "queue";
      const rate = link => link.querySelector(".for-" + measure) ? Infinity : Math.max(
          ...[...link.children].map(half => half.getAttribute("class")?.match(measure[0] + "(\\d+)")?.[1] ?? 0));
      return links.map(link => [rate(link), link]).sort((a, b) => b[0] - a[0] || 0).map(([, link]) => link);
    }
    svg.tabIndex = 0;
    svg.onfocus = () => links.includes(chosen) || choose(listWorstFirst()[0]);
    svg.onkeydown = event => {
      const step = {ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1}[event.key];
      if (step) {
        event.preventDefault();
        const order = listWorstFirst();
        choose(order.at((order.indexOf(chosen) + step) % order.length));
        chosen?.scrollIntoView({block: "nearest", inline: "nearest"});
      }
    };
  }

  // A picture that is wider than the screen scrolls, and must not start with its worst link out of sight.
  function revealWorst() {
    for (const mark of maps.querySelectorAll("details:not([hidden]) .worst")) {
      const frame = mark.closest("div");
      const box = mark.getBoundingClientRect();
      if (box.width > 0) frame.scrollLeft += box.x - frame.getBoundingClientRect().x - frame.clientWidth / 2;
    }
  }
  for (const radio of document.getElementsByName("measure")) radio.onchange = revealWorst;

  const runs = [...maps.querySelectorAll("details")];
  const select = make("select", {}, ...runs.map(run => new Option(run.firstChild.textContent, "", run.open, run.open)));
  select.onchange = () => {
    for (const run of runs) {
      run.open = run.firstChild.hidden = true;
      run.hidden = run !== runs[select.selectedIndex];
    }
    runs[select.selectedIndex].querySelectorAll("svg:not([tabindex])").forEach(equip);
    choose(null);
    revealWorst();
  };
  select.onchange();
  if (runs.length > 1) maps.before(make("div", {className: "controls"}, make("label", {}, "Run", select)));
}

document.querySelectorAll("#maps").forEach(addMapControls);
)js";

} // namespace ns3::themis
