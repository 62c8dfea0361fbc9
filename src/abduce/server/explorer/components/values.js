// Small displays that all views share.
import { html } from "../vendor/preact.js";

export const Probability = ({ value, title = "Probability" }) =>
  html`<span class="probability" title=${title}>
    <span class="bar" aria-hidden="true"><span style=${{ width: `${100 * value}%` }}></span></span>${value.toFixed(2)}
  </span>`;

export const Score = ({ value }) => html`<span class="score">score ${value.toFixed(2)}</span>`;

/** Evidence of any kind, by its text. */
export const EvidenceText = ({ item }) => html`<p class="evidence ${item.against ? "against" : ""}">${item.text}</p>`;

export const EvidenceList = ({ evidence }) => evidence.map((item) => html`<${EvidenceText} item=${item} />`);

/** A region that scrolls, so the keyboard must be able to reach it. */
export const Scroller = ({ label, children, ...attributes }) =>
  html`<div class="scroller" tabindex="0" role="group" aria-label=${label} ...${attributes}>${children}</div>`;

export const Table = ({ label, header, rows }) =>
  html`<${Scroller} label=${label}>
    <table>
      <thead>
        <tr>
          ${header.map((cell) => html`<th scope="col">${cell}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${rows.map(
          (row) =>
            html`<tr>
              ${row.map((cell) => html`<td>${cell}</td>`)}
            </tr>`,
        )}
      </tbody>
    </table>
  <//>`;
