// A directed graph, laid out by dagre. It is drawn at its natural size and scrolls, so labels never shrink.
import { truncateText } from "../lib/format.js";
import { Graph, layout } from "../vendor/dagre.js";
import { html, useId, useLayoutEffect, useMemo, useRef } from "../vendor/preact.js";
import { Scroller } from "./values.js";

const MAX_LABEL_LENGTH = 22;
const NODE_HEIGHT = 28;
const SPACING = { LR: { nodesep: 6, ranksep: 36 }, TB: { nodesep: 18, ranksep: 30 } };
const measuringContext = document.createElement("canvas").getContext("2d");

function computeLayout(nodes, edges, direction) {
  measuringContext.font = `13px ${getComputedStyle(document.body).fontFamily}`;
  const graph = new Graph().setGraph({ rankdir: direction, ...SPACING[direction], edgesep: 6, marginx: 8, marginy: 8 });
  for (const node of nodes) {
    const text = node.text ?? truncateText(node.label, MAX_LABEL_LENGTH);
    const width = Math.max(measuringContext.measureText(text).width + 20, NODE_HEIGHT);
    graph.setNode(`${node.id}`, { ...node, text, width, height: NODE_HEIGHT });
  }
  for (const { source, target, kind } of edges) graph.setEdge(`${source}`, `${target}`, { kind });
  layout(graph);
  return graph;
}

/** Return a curve between the facing sides of two nodes, which passes dagre's bends for the ranks between them. */
function formatCurve(source, target, bends, direction) {
  const getSide = ({ x, y, width, height }, sign) =>
    direction === "LR" ? { x: x + (sign * width) / 2, y } : { x, y: y + (sign * height) / 2 };
  const points = [getSide(source, 1), ...bends.filter((_, index) => index % 2), getSide(target, -1)];
  const segments = points.slice(1).map((end, index) => {
    const start = points[index];
    const [x, y] = [(start.x + end.x) / 2, (start.y + end.y) / 2];
    const controls = direction === "LR" ? [x, start.y, x, end.y] : [start.x, y, end.x, y];
    return `C${controls} ${end.x},${end.y}`;
  });
  return `M${points[0].x},${points[0].y}${segments.join("")}`;
}

/**
 * Draws an acyclic graph. A node is {id, label, text, kind, onClick}, and an edge {source, target, kind}.
 * A kind is a CSS class: the view starts at the node of kind "root", and an edge of kind "arrow" has a head.
 */
export function Diagram({ label, nodes, edges, direction }) {
  const [markerId, svg] = [useId(), useRef()];
  const graph = useMemo(() => computeLayout(nodes, edges, direction), [nodes, edges]);
  const { width, height } = graph.graph();
  useLayoutEffect(() => {
    const [scroller, root] = [svg.current.parentElement, graph.node(`${nodes.find(({ kind }) => kind === "root").id}`)];
    scroller.scrollTo(root.x - scroller.clientWidth / 2, root.y - scroller.clientHeight / 2);
  }, [graph]);
  const drawEdge = (edge) => {
    const { kind = "", points } = graph.edge(edge);
    const curve = formatCurve(graph.node(edge.v), graph.node(edge.w), points.slice(1, -1), direction);
    return html`<path
      class="edge ${kind}"
      d=${curve}
      marker-end=${kind.includes("arrow") ? `url(#${markerId})` : null}
    />`;
  };
  const drawNode = ({ x, y, width, label, text, kind = "", onClick }) =>
    html`<g class="node ${kind} ${onClick ? "clickable" : ""}" onClick=${onClick}>
      <title>${label}</title>
      <rect x=${x - width / 2} y=${y - NODE_HEIGHT / 2} width=${width} height=${NODE_HEIGHT} rx="14" />
      <text x=${x} y=${y}>${text}</text>
    </g>`;
  return html`<${Scroller} label=${label}>
    <svg class="diagram" ref=${svg} width=${width} height=${height} role="img" aria-label=${label}>
      <marker id=${markerId} viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6">
        <path d="M0,0L8,4L0,8Z" />
      </marker>
      ${graph.edges().map(drawEdge)}${graph.nodes().map((id) => drawNode(graph.node(id)))}
    </svg>
  <//>`;
}
