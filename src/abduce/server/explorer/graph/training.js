// The form that trains a model, the progress of the training, and the summary of the model.
import { Field, Form, Select } from "../components/fields.js";
import { Link } from "../components/navigation.js";
import { Status } from "../components/status.js";
import { Scroller, Table } from "../components/values.js";
import { formatNumber, truncateText } from "../lib/format.js";
import { useAction } from "../lib/requests.js";
import { html, useState } from "../vendor/preact.js";
import { callWorkspace } from "./api.js";

const DEFAULT_OPTIONS = { method: "completer", effort: null, symmetric: [], functional: [], closed: [] };
const METHOD_TITLES = { completer: "Default, with probabilities", paths: "Path rules only: fast, no review lists" };
const EFFORTS = [
  ["0.25", "Quick"],
  ["", "Normal"],
  ["3", "Thorough"],
];
const DECLARATIONS = { symmetric: "Holds both ways", functional: "One tail per head", closed: "Nothing is missing" };
const OUTCOMES = {
  cancelled: "The training was cancelled.",
  interrupted: "The server stopped during the training. Train again to resume it.",
};

export function ModelSummary({ model }) {
  const metrics = Object.entries(model.metrics).filter(([, value]) => typeof value === "number");
  const rows = [
    ["method", model.method],
    ...metrics.map(([name, value]) => [name.replaceAll("_", " "), formatNumber(value)]),
  ];
  return html`<${Table} label="Summary of the model" header=${["Model", "Value"]} rows=${rows} />`;
}

function Declarations({ relations, options, onChange }) {
  const renderCheckbox = (relation, kind) => {
    const toggle = ({ target }) =>
      onChange({
        [kind]: [...options[kind].filter((name) => name !== relation), ...(target.checked ? [relation] : [])],
      });
    return html`<label class="checkbox">
      <input
        type="checkbox"
        name=${kind}
        value=${relation}
        aria-label="${relation}: ${DECLARATIONS[kind]}"
        checked=${options[kind].includes(relation)}
        onChange=${toggle}
      />
    </label>`;
  };
  const rows = relations.map((relation) => [
    truncateText(relation, 120),
    ...Object.keys(DECLARATIONS).map((kind) => renderCheckbox(relation, kind)),
  ]);
  return html`<details>
    <summary>What you know of the relations</summary>
    <${Table} label="Relations" header=${["Relation", ...Object.values(DECLARATIONS)]} rows=${rows} />
  </details>`;
}

const Progress = ({ stages }) =>
  (stages?.length ? stages : [{ description: "Working" }]).map(
    ({ description, completed, total }) =>
      html`<${Field} key=${`${description} ${total}`} label=${description}>
        <progress ...${total ? { value: completed, max: total } : {}} />
      <//>`,
  );

export function Training({ graph, setGraph, methods, areFilesReadable }) {
  const { state, messages = [], progress, error } = graph.training ?? {};
  const [options, setOptions] = useState({ ...DEFAULT_OPTIONS, ...graph.training?.options });
  const update = (changes) => setOptions({ ...options, ...changes });
  const factFiles = graph.files.filter(({ role }) => role === "facts");
  const relations = [...new Set(factFiles.flatMap((file) => file.preview?.relations ?? []))];
  const command = useAction(async (request) => {
    const updated = await callWorkspace(graph.id, "/training", request);
    setGraph(() => updated);
  });
  const train = () => {
    const declared = Object.keys(DECLARATIONS).map((kind) => [
      kind,
      options[kind].filter((name) => relations.includes(name)),
    ]);
    command.run({
      body: {
        ...options,
        ...Object.fromEntries(declared),
        effort: options.method === "completer" ? options.effort : null,
      },
    });
  };
  const isRunning = state === "running";
  const isReady = areFilesReadable && factFiles.length > 0;
  return html`<${Form} class="card training" onSubmit=${train}>
    <div class="card-heading"><h2>Training</h2></div>
    <div class="fields">
      <${Field} label="Method" size="wide">
        <${Select}
          name="method"
          options=${methods.map((name) => [name, METHOD_TITLES[name] ?? name])}
          value=${options.method}
          onChange=${({ target }) => update({ method: target.value })}
        />
      <//>
      ${
        options.method === "completer" &&
        html`<${Field} label="Effort" size="narrow">
          <${Select}
            name="effort"
            options=${EFFORTS}
            value=${`${options.effort ?? ""}`}
            onChange=${({ target }) => update({ effort: Number(target.value) || null })}
          />
        <//>`
      }
    </div>
    ${relations.length > 0 && html`<${Declarations} relations=${relations} options=${options} onChange=${update} />`}
    <div class="actions">
      ${
        isRunning
          ? html`<button key="cancel" type="button" onClick=${() => command.run({ method: "DELETE" })}>Cancel</button>
              <span class="hint">You can close this page meanwhile.</span>`
          : html`<button key="train" class=${graph.model ? "" : "primary"} disabled=${!isReady || command.isBusy}>
                ${graph.model ? "Train again" : "Confirm and train"}
              </button>
              ${!isReady && html`<span class="hint">Training needs a file of facts, and every file must be readable.</span>`}`
      }
    </div>
    <${Status}
      request=${{ ...command, error: command.error ?? (state === "failed" ? { message: `The training failed: ${error}` } : null) }}
    />
    ${isRunning && html`<${Progress} stages=${progress} />`}
    <div role="status">
      ${OUTCOMES[state] && html`<p class="notice">${OUTCOMES[state]}</p>`}
      ${
        state === "done" &&
        html`<p class="notice good">
          <span>The model is ready.</span
          ><${Link} class="button primary" view="graph" params=${{ graph: graph.id, tab: "entity" }}>Explore it<//>
        </p>`
      }
    </div>
    ${messages.length > 0 && html`<${Scroller} label="Messages of the training">${messages.map((message) => html`<p class="hint">${message}</p>`)}<//>`}
    ${graph.model && !isRunning && html`<${ModelSummary} model=${graph.model} />`}
  <//>`;
}
