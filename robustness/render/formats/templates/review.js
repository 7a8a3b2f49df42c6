(() => {
  "use strict";
  const KEYED_CLASSES = 9;
  const part = (name) => document.getElementById(`review-${name}`);
  const panel = document.getElementById("review");
  const search = part("search");
  const { rows, classes, ...page } = JSON.parse(part("data").textContent);
  const storageKey = `robustness-review:${page.format}:${page.identity}`;
  const isMany = classes.length > KEYED_CLASSES;

  // `answers` is by row number, and each holds its line of the file: the same round may be drawn
  // again with other rows. `row` is the one on show, or null past the last.
  let state = { answers: {}, row: rows[0].row, saved: true };
  let isKept = true;
  let place = 0;

  // What differs between a row and a sentence. Each kind's file defines `editor`.
  {% include "review-" ~ block.data.unit ~ ".js" %}
  const unit = editor();

  function load() {
    try {
      if (isKept) state = JSON.parse(localStorage.getItem(storageKey)) ?? state;
    } catch {
      isKept = false;
    }
  }

  // Loads first, since another tab may have answered too.
  function change(edit) {
    load();
    edit();
    state.row = rows[place]?.row ?? null;
    try {
      localStorage.setItem(storageKey, JSON.stringify(state));
    } catch {
      isKept = false;
    }
    search.value = "";
    open();
    part("cells").scrollTop = 0;
  }

  function open() {
    if (rows[place]) unit.open(rows[place], state.answers[rows[place].row]);
    show();
  }

  function firstOpen() {
    const open = rows.findIndex((row) => !state.answers[row.row]);
    return open < 0 ? rows.length : open;
  }

  function choose(label) {
    if (rows[place] && label !== undefined) unit.choose(label);
  }

  // `fields` are the file's `given` and `checked`.
  function answer(label, fields) {
    const row = rows[place];
    const line = [...row.keys, ...fields, page.format, ...(row.trailing ?? [])];
    change(() => {
      state.answers[row.row] = { label, line };
      state.saved = false;
      place += 1;
    });
  }

  function clear() {
    if (!rows[place]) return;
    change(() => {
      delete state.answers[rows[place].row];
      state.saved = false;
    });
  }

  function move(step) {
    change(() => (place = Math.min(Math.max(place + step, 0), rows.length)));
  }

  function save() {
    load();
    const lines = Object.values(state.answers).map((each) => each.line);
    if (!lines.length) return;
    const quoted = (cell) => `"${String(cell).replaceAll('"', '""')}"`;
    const text = [page.header, ...lines].map((line) => `${line.map(quoted).join(",")}\r\n`);
    const link = document.createElement("a");
    // The byte order mark tells a spreadsheet that this is UTF-8.
    link.href = URL.createObjectURL(new Blob(["\ufeff", ...text], { type: "text/csv" }));
    link.download = page.fileName;
    link.click();
    change(() => (state.saved = true));
  }

  // Few classes keep their digits. Among many, the digits go to the likeliest, or to those found.
  function offered() {
    const row = rows[place];
    if (!row) return [];
    if (!isMany) return [...classes.keys()];
    const wanted = search.value.trim().toLowerCase();
    if (!wanted) return row.likeliest.slice(0, KEYED_CLASSES);
    const name = (label) => classes[label].toLowerCase();
    const rank = (label) =>
      [classes[label] === search.value.trim(), name(label) === wanted, name(label).startsWith(wanted), true].indexOf(true);
    const found = [...classes.keys()].filter((label) => name(label).includes(wanted));
    return found.sort((a, b) => rank(a) - rank(b)).slice(0, KEYED_CLASSES);
  }

  // Users' text only ever enters the page here, as text nodes.
  function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  }

  function classButton(label, index) {
    const row = rows[place];
    const key = search.value.trim() ? (index ? "" : "Enter") : `${index + 1}`;
    const button = element("button", key && element("kbd", key), classes[label]);
    if (label === row.given) button.append(element("small", "given"));
    button.setAttribute("aria-pressed", unit.isChosen(label, state.answers[row.row]));
    button.dataset.label = label;
    return button;
  }

  function status(count) {
    if (!isKept) return "This browser keeps nothing for this page. Save before you leave it.";
    if (!count) return "Your answers are kept in this browser, also over a reload.";
    return state.saved ? `Saved as ${page.fileName}.` : "Kept in this browser, but not yet saved as a file.";
  }

  function show() {
    const row = rows[place];
    const done = rows.filter((each) => state.answers[each.row]).length;
    const all = Object.keys(state.answers).length;
    part("place").textContent = row ? `${place + 1} of ${rows.length}: ${page.unit} ${row.row}` : "The end of this round";
    part("count").textContent = `${done} answered${all > done ? `, and ${all - done} of other ${page.unit}s` : ""}`;
    Object.assign(part("progress"), { max: rows.length, value: done });
    part("cells").replaceChildren(...(row ? unit.content(row) : []));
    part("label").replaceChildren(...(row ? unit.caption(row, state.answers[row.row]) : ["Press S to save the file."]));
    search.hidden = !isMany || !row;
    part("classes").replaceChildren(...offered().map(classButton));
    part("status").textContent = status(all);
    part("status").className = isKept ? "" : "warning";
  }

  function action(key, withShift) {
    if (/^[1-9]$/.test(key)) return () => choose(offered()[key - 1]);
    if (key in unit.moves) return () => move(unit.moves[key]);
    const own = unit.keys[key] ?? unit.keys[key.toLowerCase()];
    if (own) return () => rows[place] && own(withShift);
    return {
      Backspace: clear,
      Delete: clear,
      s: save,
      S: save,
      "/": () => search.focus(),
    }[key];
  }

  function isInView() {
    const box = panel.getBoundingClientRect();
    return box.top < innerHeight / 2 ? box.bottom > innerHeight / 2 || box.top >= 0 : box.bottom <= innerHeight;
  }

  function searchKey(event) {
    if (event.key === "Enter" && offered().length && search.value.trim()) choose(offered()[0]);
    else if (event.key !== "Escape") return;
    search.value = "";
    show();
    panel.focus();
  }

  document.addEventListener("keydown", (event) => {
    const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (isShortcut || event.isComposing) return;
    if (event.target === search) return searchKey(event);
    const act = action(event.key, event.shiftKey);
    if (!act || (event.key === "Enter" && event.target.closest("a, button, summary"))) return;
    // Up and down scroll the page, until the checking has begun.
    if (/^Arrow(Up|Down)$/.test(event.key) && !panel.contains(document.activeElement)) return;
    event.preventDefault();
    part("cells").focus({ preventScroll: true });
    // No row is answered unseen, or by a key that is held down.
    if (!isInView()) panel.scrollIntoView({ block: "center" });
    else if (!event.repeat || event.key.startsWith("Arrow")) act();
  });
  panel.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (!button) return;
    if (button.dataset.key) action(button.dataset.key)();
    else choose(Number(button.dataset.label));
    panel.focus({ preventScroll: true });
  });
  search.addEventListener("input", show);
  addEventListener("storage", () => (load(), show()));
  addEventListener("beforeunload", (event) => {
    if (!isKept && !state.saved) event.preventDefault();
  });

  load();
  place = rows.findIndex((row) => row.row === state.row);
  if (place < 0) place = firstOpen();
  open();
})();
