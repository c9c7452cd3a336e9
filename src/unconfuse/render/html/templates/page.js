"use strict";
// Every number and sentence comes formatted in the page. This only picks which of them to show.

const ROWS_AT_ONCE = 30;
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const all = (root, selector) => [...root.querySelectorAll(selector)];
const dataOf = (root) => JSON.parse(root.querySelector("script").textContent);

// Marks a table that is wider than its frame, and which of its sides are out of sight.
function scrolling(frame) {
  function mark() {
    const hidden = frame.scrollWidth - frame.clientWidth;
    frame.classList.toggle("is-scrolled", frame.scrollLeft > 1);
    frame.classList.toggle("goes-on", hidden - frame.scrollLeft > 1);
    frame.classList.toggle("is-wide", hidden > 1);
    // What is scrolled into sight stops clear of the row titles, and of the fading edges.
    const titles = frame.querySelector("tr > *").offsetWidth;
    frame.style.scrollPaddingInline = `calc(${titles}px + 1.5em) 3em`;
  }
  const sizes = new ResizeObserver(() => requestAnimationFrame(mark));
  for (const one of [frame, frame.firstElementChild]) sizes.observe(one);
  frame.addEventListener("scroll", mark);
}

// A copy of a table, with its row titles and the columns from `start` up to `stop`.
function columnsOf(table, start, stop) {
  const copy = table.cloneNode(true);
  for (const row of copy.rows) {
    [...row.cells].slice(1).forEach((cell, place) => {
      if (cell.colSpan > 1) cell.colSpan = stop - start;
      else if (place < start || place >= stop) cell.remove();
    });
  }
  return copy;
}

// Paper cannot scroll, so a wide table is printed in parts that each repeat the row titles.
function onPaper(frame) {
  const table = frame.firstElementChild;
  const paper = Object.assign(document.createElement("div"), { className: "paper" });
  // A folded part has no size, so the copy is measured outside it.
  const whole = document.querySelector("main").appendChild(paper).appendChild(table.cloneNode(true));
  const row = [...whole.rows].at(-1);
  const [titles, ...widths] = [...row.cells].map((cell) => cell.offsetWidth + 2);
  const room = whole.offsetWidth > paper.clientWidth ? paper.clientWidth - titles : Infinity;
  whole.remove();
  for (let start = 0, stop = 0; !start || start < widths.length; start = stop) {
    let used = widths[stop++];
    while (used + widths[stop] <= room) used += widths[stop++];
    if (start) paper.appendChild(document.createElement("p")).append("The table goes on:");
    paper.append(columnsOf(table, start, stop));
  }
  frame.after(paper);
}

function matrix(root, select) {
  const rows = all(root, "tbody tr").map((row) => all(row, "[data-views]"));
  select.addEventListener("change", () => {
    root.querySelector(".view").textContent = select.selectedOptions[0].text;
    for (const cell of rows.flat()) {
      const [text, shade] = JSON.parse(cell.dataset.views)[select.value];
      cell.querySelector("span").textContent = text;
      cell.dataset.shade = shade;
    }
  });

  const tip = root.querySelector(".meaning");
  const hide = () => (tip.hidden = true);
  function explain(cell) {
    tip.textContent = cell.getAttribute("aria-description");
    tip.hidden = false;
    const [frame, box] = [root, cell].map((one) => one.getBoundingClientRect());
    const left = Math.min(box.left - frame.left, frame.width - tip.offsetWidth);
    tip.style.left = `${Math.max(left, 0)}px`;
    tip.style.top = `${box.bottom - frame.top}px`;
  }
  rows.forEach((cells, row) =>
    cells.forEach((cell, column) => {
      // Without scripts the browser shows the title. With them it would show twice.
      cell.setAttribute("aria-description", cell.title);
      cell.removeAttribute("title");
      for (const type of ["mouseenter", "focus"]) cell.addEventListener(type, () => explain(cell));
      for (const type of ["mouseleave", "blur"]) cell.addEventListener(type, hide);
      cell.addEventListener("keydown", (event) => {
        if (event.key === "Escape") hide();
        const step = ARROWS[event.key];
        if (!step) return;
        event.preventDefault();
        const target = rows[row + step[0]]?.[column + step[1]];
        target?.scrollIntoView({ block: "nearest", inline: "nearest" });
        target?.focus();
      });
    }),
  );
}

// A cell's figure, without its interval. NaN where it is undefined.
function figureIn(cell) {
  return Number(cell.firstChild.data.replaceAll(",", "").replace("infinite", "Infinity"));
}

// Undefined figures come last in either direction.
function sorted(classes, column, sign) {
  if (column === 0) {
    const { compare } = new Intl.Collator(undefined, { numeric: true });
    return classes.toSorted((a, b) => sign * compare(a.name, b.name));
  }
  for (const one of classes) one.figure = figureIn(one.row.children[column]);
  return classes.toSorted(
    ({ figure: x }, { figure: y }) => isNaN(x) - isNaN(y) || sign * (x - y) || 0,
  );
}

// A name that may break after its underscores.
function wrapping(name) {
  return name.split(/(?<=_)/).flatMap((part) => [part, document.createElement("wbr")]);
}

function showMistakes(section, [summary, rows]) {
  section.querySelector("span").textContent = summary;
  section.querySelector("table").hidden = !rows.length;
  const body = section.querySelector("tbody");
  body.replaceChildren();
  for (const texts of rows) {
    const row = body.insertRow();
    for (const text of texts) row.insertCell().append(...wrapping(text));
    row.cells[0].className = "words";
  }
}

// Text as a search compares it: without case or accents, and with spaces for underscores.
function plain(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("_", " ").toLowerCase();
}

function classList(root) {
  const [body, search, panel] = ["tbody", "input", ".picked"].map((one) => root.querySelector(one));
  const [previous, next] = all(root, ".turn");
  const mistakes = dataOf(root);
  const classes = [...body.rows].map((row, place) => {
    const button = row.querySelector("button");
    const name = button.textContent;
    return { row, button, name, texts: [name, row.dataset.label].map(plain), sides: mistakes[place] };
  });
  let [order, start, picked] = [classes, 0, null];

  // Only a few rows are in the document at a time, so a long list stays quick.
  function listFrom(place) {
    const wanted = plain(search.value.trim());
    const found = order.filter((one) => one.texts.some((text) => text.includes(wanted)));
    start = place;
    const stop = Math.min(start + ROWS_AT_ONCE, found.length);
    body.replaceChildren(...found.slice(start, stop).map((one) => one.row));
    previous.hidden = next.hidden = found.length <= ROWS_AT_ONCE;
    previous.disabled = start === 0;
    next.disabled = stop === found.length;
    const [first, last, total] = [start + 1, stop, found.length].map((n) => n.toLocaleString("en"));
    root.querySelector(".found").textContent = found.length
      ? `${first} to ${last} of ${total}`
      : "No listed class has that in its name or label";
    panel.hidden = !found.length;
    return found;
  }

  function pick(one) {
    picked?.button.removeAttribute("aria-current");
    picked = one;
    one.button.setAttribute("aria-current", "true");
    panel.querySelector(".name").replaceChildren(...wrapping(one.name));
    all(panel, "section").forEach((section, side) => showMistakes(section, one.sides[side]));
  }

  for (const one of classes) {
    one.row.addEventListener("click", () => {
      pick(one);
      panel.classList.add("is-open");
      panel.scrollTop = 0;
      one.button.scrollIntoView({ block: "nearest" });
    });
  }
  panel.querySelector(".close").addEventListener("click", () => {
    panel.classList.remove("is-open");
    picked.button.focus({ preventScroll: true });
  });
  const titles = all(root, ".list thead th");
  titles.forEach((title, column) =>
    title.addEventListener("click", () => {
      const rises = title.getAttribute("aria-sort") !== "ascending";
      for (const other of titles) other.removeAttribute("aria-sort");
      title.setAttribute("aria-sort", rises ? "ascending" : "descending");
      order = sorted(classes, column, rises ? 1 : -1);
      listFrom(0);
    }),
  );
  search.addEventListener("input", () => {
    const found = listFrom(0);
    const exact = found.find((one) => one.texts.includes(plain(search.value.trim())));
    if (exact || (found.length && !found.includes(picked))) pick(exact ?? found[0]);
  });
  previous.addEventListener("click", () => listFrom(start - ROWS_AT_ONCE));
  next.addEventListener("click", () => listFrom(start + ROWS_AT_ONCE));
  listFrom(0);
  pick(classes[root.dataset.worst]);
}

function slider(root) {
  const stops = dataOf(root);
  const input = root.querySelector("input");
  function show() {
    const [threshold, sentence, counts, metrics, points] = stops[input.value];
    input.setAttribute("aria-valuetext", threshold);
    root.querySelector(".threshold").textContent = threshold;
    root.querySelector(".sentence").textContent = sentence;
    for (const cell of all(root, "[data-count]")) cell.textContent = counts[cell.dataset.count];
    all(root, "dd").forEach((cell, place) => (cell.textContent = metrics[place]));
    all(root, ".mark").forEach((mark, chart) => {
      const [x, y] = points[chart] ?? [0, 0];
      mark.setAttribute("visibility", points[chart] ? "visible" : "hidden");
      mark.setAttribute("cx", x);
      mark.setAttribute("cy", y);
    });
  }
  input.addEventListener("input", show);
  root.querySelector("button").addEventListener("click", () => {
    input.value = input.defaultValue;
    show();
  });
  show();
}

document.documentElement.classList.add("has-script");
let menu;
for (const one of all(document, ".show select, .matrix")) {
  if (one.matches("select")) menu = one;
  else matrix(one, menu);
}
all(document, ".classes").forEach(classList);
all(document, ".slider").forEach(slider);
all(document, ".scrolls").forEach(scrolling);
const clearPaper = () => all(document, ".paper").forEach((one) => one.remove());
addEventListener("beforeprint", () => {
  clearPaper();
  all(document, ".scrolls").forEach(onPaper);
});
addEventListener("afterprint", clearPaper);
