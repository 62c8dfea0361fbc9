// The drawing of an entity with some of its neighbours, grouped by relation.
import { Diagram } from "../components/diagram.js";
import { truncateStart } from "../lib/format.js";
import { html, useMemo } from "../vendor/preact.js";

const MAX_GROUP_COUNT = 8;
const STORED_NODE_COUNT = 12;
const MAX_PREDICTED_COUNT = 3;
const MIN_PROBABILITY = 0.5;
const MAX_RELATION_LENGTH = 20;

function buildDiagram(entity, predictions, onBrowse) {
  const stored = entity.groups.toSorted((first, second) => second.count - first.count).slice(0, MAX_GROUP_COUNT);
  const predicted = predictions
    .filter(({ probability }) => probability >= MIN_PROBABILITY)
    .slice(0, MAX_PREDICTED_COUNT)
    .map(({ fact, labels = fact }) => {
      const [index, direction] = fact[0] === entity.name ? [2, "out"] : [0, "in"];
      return {
        label: `${labels[1]}?`,
        direction,
        kind: "predicted",
        entities: [{ name: fact[index], label: labels[index] }],
      };
    });
  const [nodes, edges] = [[{ id: 0, label: entity.label, kind: "root" }], []];
  const addNode = (node) => nodes.push({ ...node, id: nodes.length }) - 1;
  for (const { label, direction, kind = "", entities } of [...stored, ...predicted]) {
    const relationId = addNode({ label, text: truncateStart(label, MAX_RELATION_LENGTH), kind: `relation ${kind}` });
    const otherIds = entities
      .slice(0, Math.max(Math.floor(STORED_NODE_COUNT / Math.max(stored.length, 2)), 1))
      .map((other) => addNode({ label: other.label, kind, onClick: () => onBrowse(other.name) }));
    const [headIds, tailIds] = direction === "in" ? [otherIds, [0]] : [[0], otherIds];
    edges.push(...headIds.map((source) => ({ source, target: relationId, kind })));
    edges.push(
      ...tailIds.map((target) => ({
        source: relationId,
        target,
        kind: `${kind} ${direction === "both" ? "" : "arrow"}`,
      })),
    );
  }
  return { nodes, edges };
}

export function Neighbourhood({ entity, predictions, onBrowse }) {
  const diagram = useMemo(() => buildDiagram(entity, predictions ?? [], onBrowse), [entity, predictions]);
  return html`<${Diagram}
    label="Some neighbours of the entity; predicted ones are dashed"
    direction="LR"
    ...${diagram}
  />`;
}
