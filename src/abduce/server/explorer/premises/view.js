// The premises view: the problem's form, and the calls that prove and rank it.
import { Checkbox, Field, Form, SourceBar } from "../components/fields.js";
import { Status } from "../components/status.js";
import { callRoute, postTo } from "../lib/api.js";
import { useDraft } from "../lib/draft.js";
import { splitLines } from "../lib/format.js";
import { useRequest } from "../lib/requests.js";
import { navigate } from "../lib/router.js";
import { html, useRef } from "../vendor/preact.js";
import { Editor } from "./editor.js";
import { EXAMPLES } from "./examples.js";
import { Premises } from "./premises.js";
import { ProofResult } from "./result.js";

const DEFAULTS = {
  name: "problem",
  time_limit: "",
  top: "32",
  use: "",
  avoid: "",
  minimise: "yes",
  check: "yes",
  task: "prove",
};

const buildProofBody = ({ problem, name, time_limit, use, avoid, minimise, check }) => ({
  problem,
  name,
  time_limit: Number(time_limit) || null,
  use: splitLines(use),
  avoid: splitLines(avoid),
  minimise: minimise === "yes",
  check: check === "yes",
  statements: true,
});

function Options({ draft }) {
  const hasNamedPremises = useRef(false); // The section opens when they are set, and only the user closes it.
  hasNamedPremises.current ||= Boolean(draft.fields.use || draft.fields.avoid);
  return html`<details open=${hasNamedPremises.current || undefined}>
    <summary>Options</summary>
    <div class="fields">
      <${Field} label="Time limit in seconds">
        <input type="number" min="0.1" step="any" placeholder="Default" ...${draft.bind("time_limit")} />
      <//>
      <${Field} label="Premises to rank"
        ><input type="number" min="1" max="10000" required ...${draft.bind("top")}
      /><//>
    </div>
    <div class="fields">
      <${Field} label="Always use (one name a line)"><textarea rows="2" ...${draft.bind("use")} /><//>
      <${Field} label="Never use (one name a line)"><textarea rows="2" ...${draft.bind("avoid")} /><//>
    </div>
    <${Checkbox} label="Remove unnecessary premises" ...${draft.bindCheckbox("minimise")} />
    <${Checkbox} label="Check with a second prover" ...${draft.bindCheckbox("check")} />
  </details>`;
}

export function PremisesView({ params }) {
  const editor = useRef();
  const examples = useRequest({}, (_, signal) => callRoute("examples", { signal }));
  const example = examples.data?.problem;
  const isSubmitted = "problem" in params;
  const draft = useDraft("premises", params, {
    ...DEFAULTS,
    problem: "problem_length" in params ? "" : (example ?? ""),
  });
  const showsExample = example && draft.fields.problem === example;
  const query = isSubmitted ? { ...DEFAULTS, ...params } : showsExample ? { ...DEFAULTS, problem: example } : null;
  const proof = useRequest(query?.task === "prove" ? buildProofBody(query) : null, postTo("premises/prove"));
  const rankBody = query && { problem: query.problem, name: query.name, top: Number(query.top), statements: true };
  const ranking = useRequest(rankBody, postTo("premises/rank"));

  const retry = () => [proof, ranking].forEach((request) => request.retry());
  const submit = (fields) => {
    draft.clear();
    navigate(
      "premises",
      Object.fromEntries(Object.entries(fields).filter(([name, value]) => value !== DEFAULTS[name])),
    );
    retry();
  };
  const submitForm = ({ submitter }) => submit({ ...draft.fields, task: submitter?.value ?? "prove" });
  const avoidPremise = (name) => submit({ ...query, use: "", avoid: `${query.avoid}\n${name}`.trim(), task: "prove" });

  // Only results of one problem are shown together: the one that was answered last.
  const latest = (proof.order ?? 0) > (ranking.order ?? 0) ? proof.input : ranking.input;
  const [shownProof, shownRanking] = [proof, ranking].map((request) =>
    request.input?.problem === latest?.problem ? request.data : null,
  );
  const isEdited = latest && latest.problem !== draft.fields.problem;
  const error = proof.error ?? ranking.error ?? (latest ? null : examples.error);
  const status = {
    isBusy: proof.isBusy || ranking.isBusy || (!latest && examples.isBusy),
    error,
    retry: query ? retry : examples.retry,
  };
  const location =
    error?.message.startsWith(`${query?.name}, line`) && error.message.match(/, line (\d+)(?:, column (\d+))?/);
  return html`<div class="columns premises-view">
    <${Form} class="card input" onSubmit=${submitForm}>
      <${SourceBar}
        title="Problem"
        examples=${{ ...(example && { "Sets and functions": example }), ...EXAMPLES }}
        onExample=${(problem) => submit({ problem })}
        onOpen=${(problem, name) => draft.update({ problem, name, use: "", avoid: "" })}
      />
      <${Editor} value=${draft.fields.problem} onInput=${(problem) => draft.update({ problem })} handle=${editor} />
      <div class="actions">
        <button class="primary" value="prove">Prove</button>
        <button value="rank">Rank only</button>
        ${proof.isBusy && html`<button type="button" onClick=${proof.cancel}>Cancel</button>`}
        <span class="hint"
          >TPTP or SMT-LIB<span class="keys"> · <kbd>Ctrl</kbd>+<kbd>Enter</kbd> proves</span></span
        >
      </div>
      <${Options} draft=${draft} />
    <//>
    <div class="results">
      <${Status} request=${status} busyText=${proof.isBusy ? "Searching for a proof…" : "Working…"}>
        ${location && html`<button onClick=${() => editor.current.goToLine(Number(location[1]), Number(location[2] ?? 1))}>Go to line ${location[1]}</button>`}
      <//>
      ${proof.isCancelled && html`<p class="notice" role="status">The search was cancelled.</p>`}
      ${!isSubmitted && "problem_length" in params && html`<p class="notice">This problem was too long for a link. Open its file.</p>`}
      ${isEdited && html`<p class="notice">These results are for an earlier version of the problem.</p>`}
      ${shownProof && html`<${ProofResult} key=${proof.order} proof=${shownProof} body=${proof.input} />`}
      ${
        latest &&
        html`<${Premises}
          body=${latest}
          proof=${shownProof}
          ranking=${shownRanking}
          onGoToLine=${isEdited ? null : (line) => editor.current.goToLine(line)}
          onAvoid=${isEdited || !query ? null : avoidPremise}
        />`
      }
    </div>
  </div>`;
}
