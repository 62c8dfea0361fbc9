// Facts in a list, each with its probability, its evidence, and the buttons to decide on it.
import { Cell, Grid, Row } from "../components/grid.js";
import { Link } from "../components/navigation.js";
import { Probability, Score } from "../components/values.js";
import { truncateText } from "../lib/format.js";
import { html, useMemo } from "../vendor/preact.js";
import { getFactKey } from "./decision_store.js";
import { Evidence } from "./evidence.js";

export const SAME_AS = "http://www.w3.org/2002/07/owl#sameAs";
export const MAX_NAME_LENGTH = 80;

export const EntityLink = ({ graph, name, label = name }) =>
  html`<${Link}
    view="graph"
    params=${{ graph: graph.id, tab: "entity", entity: name }}
    class="entity"
    tabindex="-1"
    title=${name}
  >
    ${truncateText(label, MAX_NAME_LENGTH)}
  <//>`;

export const RelationName = ({ name, label = name }) =>
  html`<span class="relation" title=${name}>${truncateText(label, 2 * MAX_NAME_LENGTH)}</span>`;

export const KEY_HINT = html`<span class="hint keys"
  ><kbd>↑</kbd><kbd>↓</kbd> move · <kbd>A</kbd> accept · <kbd>R</kbd> reject · <kbd>U</kbd> undo</span
>`;

function renderFact(graph, item, verdict, decide) {
  const { fact, labels = fact, probability, probability_if_missing: ifMissing } = item;
  const [acceptText, rejectText] =
    fact[1] === SAME_AS ? ["Same", "Different"] : [item.stored ? "Keep" : "Accept", "Reject"];
  const renderButton = (value, key, text) =>
    html`<button
      class=${value}
      tabindex="-1"
      aria-keyshortcuts=${key}
      aria-pressed=${verdict === value}
      onClick=${() => decide(item, verdict === value ? null : value)}
    >
      ${text}
    </button>`;
  return html`<${Row} class="fact ${verdict ?? ""}">
    <${Cell} class="claim">
      <p class="triple">
        <${EntityLink} graph=${graph} name=${fact[0]} label=${labels[0]} />${" "}
        <${RelationName} name=${fact[1]} label=${fact[1] === SAME_AS ? "is the same as" : labels[1]} />${" "}
        <${EntityLink} graph=${graph} name=${fact[2]} label=${labels[2]} />
      </p>
      <div class="row-heading">
        ${typeof probability === "number" ? html`<${Probability} value=${probability} />` : "score" in item && html`<${Score} value=${item.score} />`}
        ${ifMissing > probability + 0.1 && html`<span class="hint">${ifMissing.toFixed(2)} if an answer is missing</span>`}
        ${item.stored && html`<span class="badge">stored</span>`}
        ${item.restates && html`<span class="badge">restates a stored fact (${item.restates})</span>`}
      </div>
    <//>
    <${Cell} class="reasons"><${Evidence} start=${fact[0]} evidence=${item.evidence ?? []} /><//>
    <${Cell} class="verdict"
      >${renderButton("accepted", "A", acceptText)}${renderButton("rejected", "R", rejectText)}<//
    >
  <//>`;
}

// A decision renders only its own row again.
const FactRow = ({ graph, item, verdict, decide }) =>
  useMemo(() => renderFact(graph, item, verdict, decide), [item, verdict]);

/** An item has a `fact`, and may have `labels`, `probability`, `score`, `evidence`, `stored` and `restates`. */
export function FactList({ label, graph, items, decisions }) {
  const renderRow = (item) => {
    const key = getFactKey(item.fact);
    return html`<${FactRow}
      key=${key}
      graph=${graph}
      item=${item}
      verdict=${decisions.byFact.get(key)?.verdict}
      decide=${decisions.decide}
    />`;
  };
  return html`<${Grid} label=${label} class="facts">${items.map(renderRow)}<//>`;
}
