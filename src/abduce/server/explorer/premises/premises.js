// The list of a problem's premises, the used ones first, and the graph of the selected formula.
import { Diagram } from "../components/diagram.js";
import { Cell, Grid, Row } from "../components/grid.js";
import { Status } from "../components/status.js";
import { EvidenceList, Score } from "../components/values.js";
import { postTo } from "../lib/api.js";
import { downloadFile, removeSuffix } from "../lib/download.js";
import { formatCount, truncateText } from "../lib/format.js";
import { useRequest } from "../lib/requests.js";
import { html, useMemo, useRef, useState } from "../vendor/preact.js";
import { getProblemSuffix } from "./result.js";

const MAX_DRAWN_NODES = 300;
const MAX_FORMULA_LENGTH = 400;

const getIdentity = ({ name, file, line, text }) => JSON.stringify([name, file, line, text]);

/** Return each premise with its rank's `answer`. Names need not be unique, so used ones are found by their identity. */
function mergePremises(proof, ranking) {
  const ranked = (ranking?.answers ?? []).map((answer, index) => ({ ...ranking.statements[index], answer }));
  const used = (proof?.premises ?? []).map((_, index) => {
    const statement = proof.statements[index];
    const rank = ranked.findIndex((entry) => getIdentity(entry) === getIdentity(statement));
    return { ...statement, isUsed: true, answer: rank < 0 ? null : ranked.splice(rank, 1)[0].answer };
  });
  return [...used, ...ranked];
}

function buildDiagram({ nodes, edges }) {
  const rootId = nodes.at(-1).id; // Children precede their parents.
  const getKind = (node) => (node.id === rootId ? "root" : node.type === "var" ? "variable" : "");
  return { nodes: nodes.map((node) => ({ ...node, kind: getKind(node) })), edges };
}

function Formula({ body, selected, onGoToLine, onAvoid }) {
  const choice = selected ? { formula: selected.name, text: selected.text } : {};
  const drawing = useRequest({ problem: body.problem, name: body.name, ...choice }, postTo("premises/draw"));
  const formula = drawing.data;
  const diagram = useMemo(() => formula && formula.nodes.length <= MAX_DRAWN_NODES && buildDiagram(formula), [formula]);
  const isCurrent = selected && !drawing.isBusy && !drawing.error;
  return html`<div class="card-heading">
      <h2>${drawing.input?.formula ? "Premise" : "Goal"} <code>${formula && truncateText(formula.name, 100)}</code></h2>
      ${isCurrent && onGoToLine && selected.file === body.name && html`<button onClick=${() => onGoToLine(selected.line)}>Go to line ${selected.line}</button>`}
      ${isCurrent && onAvoid && selected.isUsed && html`<button onClick=${() => onAvoid(selected.name)}>Prove without it</button>`}
    </div>
    <${Status} request=${drawing} busyText="Drawing…" />
    ${formula && html`<p><code>${truncateText(drawing.input.text ?? formula.text, 10 * MAX_FORMULA_LENGTH)}</code></p>`}
    ${diagram && html`<${Diagram} label="The formula as a graph" direction="TB" ...${diagram} />`}
    ${diagram === false && html`<p class="hint">It is too large to draw: ${formatCount(formula.nodes.length, "node")}.</p>`}`;
}

export function Premises({ body, proof, ranking, ...actions }) {
  const [selectedIdentity, setSelectedIdentity] = useState(null);
  const formulaCard = useRef();
  const premises = useMemo(() => mergePremises(proof, ranking), [proof, ranking]);
  const selected = useMemo(
    () => premises.find((premise) => getIdentity(premise) === selectedIdentity),
    [premises, selectedIdentity],
  );
  const rows = useMemo(
    () =>
      premises.map((premise) => {
        const select = () => {
          setSelectedIdentity(premise === selected ? null : getIdentity(premise));
          formulaCard.current.firstElementChild.scrollIntoView({ block: "nearest" });
        };
        return html`<${Row} class="premise ${premise.isUsed ? "used" : ""}" aria-selected=${premise === selected}>
          <${Cell}>
            <div class="row-heading">
              <button class="link" tabindex="-1" onClick=${select}>${truncateText(premise.name, 100)}</button>
              ${premise.isUsed && html`<span class="badge good">used</span>`}
              <span class="hint">${premise.file === body.name ? "" : `${premise.file}, `}line ${premise.line}</span>
              ${premise.answer && html`<${Score} value=${premise.answer.score} />`}
            </div>
            <code>${truncateText(premise.text, MAX_FORMULA_LENGTH)}</code>
            <${EvidenceList} evidence=${premise.answer?.evidence ?? []} />
          <//>
        <//>`;
      }),
    [premises, selected],
  );
  const downloadRanked = () =>
    downloadFile(`${removeSuffix(body.name)}-ranked.${getProblemSuffix(ranking)}`, ranking.reduced_problem);
  return html`${
      premises.length > 0 &&
      html`<section class="card" aria-label="Premises">
        <div class="card-heading">
          <h2>
            Premises${" "}
            <span class="hint">${proof?.premises.length ? "used first, then by relevance" : "by relevance"}</span>
          </h2>
          ${ranking?.answers.length > 0 && html`<button onClick=${downloadRanked}>Download top ${ranking.answers.length}</button>`}
        </div>
        <${Grid} label="Premises" class="premises">${rows}<//>
      </section>`
    }
    <section class="card formula" aria-label="Formula" ref=${formulaCard}>
      <${Formula} body=${body} selected=${selected} ...${actions} />
    </section>`;
}
