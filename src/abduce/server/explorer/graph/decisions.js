// The list of decisions, their export, and the bar that applies them to the model.
import { Field, Form, Select } from "../components/fields.js";
import { Status } from "../components/status.js";
import { downloadFile } from "../lib/download.js";
import { useDraft } from "../lib/draft.js";
import { capitalize, formatCount } from "../lib/format.js";
import { useAction } from "../lib/requests.js";
import { html, useRef } from "../vendor/preact.js";
import { callWorkspace } from "./api.js";
import { FactList } from "./facts.js";

const CONTENTS = [
  ["decisions", "The decisions"],
  ["facts", "All facts of the model"],
  ["model", "The model, for the command line"],
];
const FORMATS = [
  ["csv", "CSV"],
  ["tsv", "TSV"],
  ["xlsx", "Excel"],
  ["jsonl", "JSON Lines"],
  ["parquet", "Parquet"],
  ["ttl", "Turtle"],
  ["nt", "N-Triples"],
];

export function DecisionsBar({ graph, decisions, setGraph }) {
  const { sending, stored, unappliedCount } = decisions;
  const updating = useAction(async () => {
    const updated = await callWorkspace(graph.id, "/update", { method: "POST" });
    setGraph(() => updated);
  });
  const isBusy = updating.isBusy || stored.isBusy || (sending.unsavedCount > 0 && !sending.error);
  return html`<div class="decisions-bar" role="status">
    ${
      sending.error
        ? html`<div class="error">
            <p>
              ${formatCount(sending.unsavedCount, "decision is", "decisions are")} kept in this browser, and not yet on
              the server. ${capitalize(sending.error.message)}
            </p>
            <button onClick=${sending.retry}>Retry</button>
          </div>`
        : unappliedCount > 0 &&
          html`<div class="notice">
            <span class=${isBusy ? "busy" : ""}
              >${formatCount(unappliedCount, "change is", "changes are")} not in the model yet.</span
            >
            <button class="primary" disabled=${isBusy} onClick=${() => updating.run()}>Update the model</button>
          </div>`
    }
    ${[updating, stored].map((request) => request.error && html`<${Status} request=${request} />`)}
  </div>`;
}

function ExportForm({ graph, decisions }) {
  const draft = useDraft("export", {}, { content: "decisions", format: "csv", base: "https://example.org/" });
  const { content, format, base } = draft.fields;
  const isRdf = content !== "model" && ["ttl", "nt"].includes(format);
  const exporting = useAction(async () => {
    const file = await callWorkspace(graph.id, "/export", {
      query: { content, format, ...(isRdf && base && { base }) },
      asBlob: true,
    });
    downloadFile(`${graph.name}-${content}.${content === "model" ? "zip" : format}`, file);
  });
  return html`<${Form} class="card" onSubmit=${() => exporting.run()}>
    <div class="fields">
      <${Field} label="Export"><${Select} options=${CONTENTS} ...${draft.bind("content")} /><//>
      ${content !== "model" && html`<${Field} label="Format"><${Select} options=${FORMATS} ...${draft.bind("format")} /><//>`}
      ${isRdf && html`<${Field} label="Prefix of names that are not IRIs"><input ...${draft.bind("base")} /><//>`}
      <button class="primary" disabled=${decisions.sending.unsavedCount > 0}>Download</button>
    </div>
    ${content === "decisions" && isRdf && html`<p class="hint">RDF has only the accepted facts.</p>`}
    ${content !== "decisions" && decisions.unappliedCount > 0 && html`<p class="hint">Update the model first to include your latest decisions.</p>`}
    <${Status} request=${exporting} />
  <//>`;
}

export function DecisionsTab({ graph, decisions }) {
  const listed = useRef(new Map()).current; // A withdrawn decision keeps its row, so that it can be made again.
  for (const [key, decision] of decisions.byFact) if (!listed.has(key)) listed.set(key, decision);
  const acceptedCount = [...decisions.byFact.values()].filter(({ verdict }) => verdict === "accepted").length;
  return html`<${ExportForm} graph=${graph} decisions=${decisions} /> ${
      listed.size
        ? html`<section class="card" aria-label="Decisions">
            <div class="card-heading">
              <h2>
                ${formatCount(decisions.byFact.size, "decision")}${" "}
                <span class="hint">${acceptedCount} accepted, ${decisions.byFact.size - acceptedCount} rejected</span>
              </h2>
            </div>
            <${FactList}
              label="Decisions"
              graph=${graph}
              items=${[...listed.values()].reverse()}
              decisions=${decisions}
            />
          </section>`
        : html`<p class="card empty ${decisions.stored.isBusy ? "busy" : ""}">
            There are no decisions yet. Accept or reject facts under Missing, Suspect or Duplicates.
          </p>`
    }`;
}
