// The outcome of a proof search: its status in words, its answers or its model, and its downloads.
import { Status } from "../components/status.js";
import { Scroller, Table } from "../components/values.js";
import { ApiError, callRoute } from "../lib/api.js";
import { downloadFile, downloadJson, removeSuffix } from "../lib/download.js";
import { formatCount } from "../lib/format.js";
import { useAction } from "../lib/requests.js";
import { html } from "../vendor/preact.js";

const STATUSES = {
  Theorem: ["good", "Proved", "The conjecture follows from the premises."],
  ContradictoryAxioms: [
    "warn",
    "The premises contradict each other",
    "Any conjecture follows from them, so check the used premises.",
  ],
  Unsatisfiable: ["good", "Contradictory", "The formulas cannot all be true."],
  CounterSatisfiable: ["bad", "Disproved", "The premises can all be true while the conjecture is false."],
  Satisfiable: ["neutral", "Consistent", "The formulas can all be true."],
  Timeout: ["warn", "No answer in time", "The search reached its time limit, which you can raise under Options."],
  MemoryOut: ["warn", "Out of memory", "The problem does not fit in the memory that the provers may use."],
  GaveUp: ["warn", "No answer", "The provers stopped without a proof or a model."],
};

export const getProblemSuffix = ({ statements }) => (statements[0].dialect === "SMT-LIB" ? "smt2" : "p");

function describeSearch({ prover, checked_by, found_after, seconds, attempts, premises, statements }) {
  if (!prover) return [formatCount(attempts, "attempt"), `${seconds.toFixed(2)} s`];
  const discovery = `found by ${prover} in ${found_after.toFixed(2)} s`;
  const check = checked_by ? `checked by ${checked_by}` : "not checked by a second prover";
  return statements ? [`${formatCount(premises.length, "premise")} used`, discovery, check] : [discovery];
}

function Model({ model, title }) {
  const rows = model.symbols.flatMap(({ name, table, definition }) =>
    (table ?? [{ arguments: [], value: definition }]).map((row) => [
      row.arguments.length ? `${name}(${row.arguments.join(", ")})` : name,
      String(row.value),
    ]),
  );
  return html`<h3>${title}</h3>
    ${Object.entries(model.domains).map(([sort, elements]) => html`<p>Elements of <code>${sort}</code>: <code>${elements.join(", ")}</code></p>`)}
    ${rows.length > 0 && html`<div class="model"><${Table} label=${title} header=${["Term", "Value"]} rows=${rows} /></div>`}`;
}

function Answers({ answers }) {
  return html`<h3>${formatCount(answers.length, "answer")}</h3>
    ${
      answers.length
        ? html`<ul class="chips answers">
            ${answers.map((terms) => html`<li class="chip"><code>${terms.join(", ")}</code></li>`)}
          </ul>`
        : html`<p>An answer exists, but no single one is proved.</p>`
    }`;
}

export function ProofResult({ proof, body }) {
  const [tone, title, explanation] = STATUSES[proof.status] ?? ["neutral", proof.status, ""];
  const stem = removeSuffix(proof.problem);
  const derivation = useAction(async () => {
    const result = await callRoute("premises/prove", { body: { ...body, tstp: true, statements: false } });
    if (result.derivation) return result.derivation;
    throw new ApiError(
      `There is no derivation: ${result.no_derivation_reason ?? "the proof was not found again"}.`,
      400,
    );
  });
  const { statements, reduced_problem: reducedProblem, ...cliObject } = proof;
  return html`<section class="card outcome ${tone}" aria-label="Result">
    <div class="card-heading" role="status">
      <h2>${title}</h2>
      <span class="badge" title="SZS status">${proof.status}</span>
    </div>
    <p>${explanation}</p>
    <p class="hint search-summary">${describeSearch(proof).join(" · ")}</p>
    ${proof.answers && html`<${Answers} answers=${proof.answers} />`}
    ${proof.model && html`<${Model} model=${proof.model} title=${proof.status === "Satisfiable" ? "Model" : "Countermodel"} />`}
    <div class="actions">
      ${
        statements &&
        html`<button onClick=${() => downloadFile(`${stem}-reduced.${getProblemSuffix(proof)}`, reducedProblem)}>
            Download reduced problem
          </button>
          ${
            derivation.data
              ? html`<button onClick=${() => downloadFile(`${stem}.tstp`, derivation.data)}>
                  Download derivation
                </button>`
              : html`<button onClick=${() => derivation.isBusy || derivation.run()}>Show derivation</button>`
          }`
      }
      ${
        proof.model &&
        html`<button
          onClick=${() => downloadFile(`${stem}-model.${proof.model.syntax === "TPTP" ? "p" : "smt2"}`, proof.model.text)}
        >
          Download model
        </button>`
      }
      <button onClick=${() => downloadJson(`${stem}.json`, cliObject)}>Download JSON</button>
    </div>
    <${Status} request=${derivation} busyText="Deriving…" />
    ${derivation.data && html`<${Scroller} label="Derivation"><pre class="derivation">${derivation.data}</pre><//>`}
  </section>`;
}
