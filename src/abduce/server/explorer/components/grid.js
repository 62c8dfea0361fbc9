// A list that is one tab stop. Up and Down move between rows, and Left and Right between the controls of a row.
import { html, useLayoutEffect, useRef } from "../vendor/preact.js";

const PAGE_ROW_COUNT = 10;
const GROUP_ROW_COUNT = 20; // The browser skips the layout of a group that is off screen.

function moveTabStop({ currentTarget, target }) {
  currentTarget.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  target.setAttribute("tabindex", "0");
}

function handleKey(event) {
  const row = event.target.closest("[role=row]");
  if (!row || event.ctrlKey || event.metaKey || event.altKey) return;
  const rows = [...event.currentTarget.querySelectorAll("[role=row]")];
  const controls = [row, ...row.querySelectorAll("a, button")];
  const [rowIndex, controlIndex] = [rows.indexOf(row), controls.indexOf(event.target)];
  const getRow = (offset) => rows[Math.min(Math.max(rowIndex + offset, 0), rows.length - 1)];
  const targets = {
    ArrowDown: getRow(1),
    ArrowUp: getRow(-1),
    PageDown: getRow(PAGE_ROW_COUNT),
    PageUp: getRow(-PAGE_ROW_COUNT),
    Home: rows[0],
    End: rows.at(-1),
    ArrowRight: controls[controlIndex + 1] ?? event.target,
    ArrowLeft: controls[controlIndex - 1] ?? row,
  };
  const shortcut = controls.find((control) => control.getAttribute("aria-keyshortcuts") === event.key.toUpperCase());
  if (Object.hasOwn(targets, event.key)) {
    targets[event.key].focus();
  } else if (shortcut) {
    if (shortcut.getAttribute("aria-pressed") !== "true") shortcut.click();
    getRow(1).focus();
  } else if (event.key.toUpperCase() === "U") {
    row.querySelector('[aria-keyshortcuts][aria-pressed="true"]')?.click();
  } else if (event.key === "Enter" && event.target === row) {
    controls[1]?.click();
  } else {
    return;
  }
  event.preventDefault();
}

/** `children` is an array of `Row`s, whose links and buttons have tabindex -1. */
export function Grid({ label, class: className = "", children }) {
  const grid = useRef();
  useLayoutEffect(() => {
    if (!grid.current.querySelector('[tabindex="0"]'))
      grid.current.querySelector("[role=row]")?.setAttribute("tabindex", "0");
  });
  const groups = Map.groupBy(children, (_, index) => Math.floor(index / GROUP_ROW_COUNT));
  return html`<div
    role="grid"
    aria-label=${label}
    class="rows ${className}"
    ref=${grid}
    onfocusin=${moveTabStop}
    onKeyDown=${handleKey}
  >
    ${[...groups.values()].map((rows) => html`<div role="rowgroup">${rows}</div>`)}
  </div>`;
}

export const Row = ({ children, ...attributes }) =>
  html`<div role="row" tabindex="-1" ...${attributes}>${children}</div>`;

export const Cell = ({ children, ...attributes }) => html`<div role="gridcell" ...${attributes}>${children}</div>`;
