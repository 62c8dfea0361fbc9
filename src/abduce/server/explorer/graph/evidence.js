// The evidence for a fact. A path is drawn as a chain, and every other kind is shown by its text.
import { EvidenceText } from "../components/values.js";
import { formatCount, formatNumber, getLabel, truncateStart, truncateText } from "../lib/format.js";
import { html } from "../vendor/preact.js";

const MAX_STEP_LENGTH = 40;

/** Return the entities that `facts` lead through from `start`, or null if they do not form such a walk. */
function traceWalk(facts, start) {
  const entities = [start];
  for (const [head, , tail] of facts) {
    if (![head, tail].includes(entities.at(-1))) return null;
    entities.push(head === entities.at(-1) ? tail : head);
  }
  return entities;
}

function Path({ item, start }) {
  const { facts, labels, held, cases } = item;
  const entities = traceWalk(facts, start) ?? traceWalk(facts, facts[0][0]) ?? traceWalk(facts, facts[0][2]);
  if (!entities || !cases) return html`<${EvidenceText} item=${item} />`;
  const getEntityText = (name) => truncateText(getLabel(labels, name), MAX_STEP_LENGTH);
  const getRelationText = (name) => truncateStart(getLabel(labels, name), MAX_STEP_LENGTH);
  const renderEntity = (name) => html`<span class="chip" title=${name}>${getEntityText(name)}</span>`;
  const steps = facts.map(([head, relation], index) => [
    html`<span class="step" title=${relation}
      >${head === entities[index] ? `${getRelationText(relation)} →` : `← ${getRelationText(relation)}`}</span
    >`,
    renderEntity(entities[index + 1]),
  ]);
  return html`<p class="path">
    ${renderEntity(entities[0])}${steps}
    <span class="support" title=${item.rule}
      >held in ${formatNumber(held)} of ${formatCount(cases, item.sampled ? "sampled case" : "case")}</span
    >
  </p>`;
}

export const Evidence = ({ evidence, start }) =>
  evidence.map((item) =>
    item.kind === "path" && item.facts?.length
      ? html`<${Path} item=${item} start=${start} />`
      : html`<${EvidenceText} item=${item} />`,
  );
