// The path rules that a model has learned.
import { Field, Form } from "../components/fields.js";
import { Cell, Grid, Row } from "../components/grid.js";
import { Status } from "../components/status.js";
import { Probability } from "../components/values.js";
import { useDraft } from "../lib/draft.js";
import { formatCount, formatNumber, truncateText } from "../lib/format.js";
import { navigate } from "../lib/router.js";
import { html, useMemo } from "../vendor/preact.js";
import { useGraphRequest } from "./api.js";
import { RelationField } from "./relations.js";

const DEFAULTS = { relation: "", top: "50" };
const MAX_RULE_LENGTH = 1000;

function renderRule({ rule, confidence, held, cases, sampled }) {
  const [, conclusion, body] = rule.match(/^(.*?\)) <- (.*)$/s) ?? [rule, rule, ""];
  return html`<${Row} class="rule">
    <${Cell}
      ><strong>${truncateText(conclusion, MAX_RULE_LENGTH)}</strong>${" "}
      <span class="hint">if</span> ${truncateText(body, MAX_RULE_LENGTH)}<//
    >
    <${Cell} class="hint">held in ${formatNumber(held)} of ${formatCount(cases, sampled ? "sampled case" : "case")}<//>
    <${Cell}><${Probability} value=${confidence} title="Confidence" /><//>
  <//>`;
}

export function RulesTab({ graph, params }) {
  const draft = useDraft("rules", params, DEFAULTS);
  const { relation, top } = { ...DEFAULTS, ...params };
  const request = useGraphRequest(graph, "rules", { top: Number(top), relations: relation ? [relation] : [] });
  const rows = useMemo(() => request.data?.map(renderRule), [request.data]);
  const submit = () => {
    draft.clear();
    navigate("graph", { graph: graph.id, tab: "rules", ...draft.fields });
  };
  return html`<${Form} class="card" onSubmit=${submit}>
      <div class="fields">
        <${RelationField} graph=${graph} emptyText="All" ...${draft.bind("relation")} />
        <${Field} label="Rows" size="narrow"
          ><input type="number" min="1" max="10000" required ...${draft.bind("top")}
        /><//>
        <button class="primary">Show</button>
      </div>
      <p class="hint">
        A rule infers a fact from a chain of others. A case is a pair of entities that such a chain connects.
      </p>
    <//>
    <${Status} request=${request} />
    ${rows?.length === 0 && html`<p class="card empty">No rule was learned.</p>`}
    ${
      rows?.length > 0 &&
      html`<section class="card" aria-label="Rules">
        <div class="card-heading">
          <h2>${formatCount(rows.length, "rule")} <span class="hint">by confidence</span></h2>
        </div>
        <${Grid} label="Rules">${rows}<//>
      </section>`
    }`;
}
