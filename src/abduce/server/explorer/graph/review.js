// The lists to work through: missing facts, suspect facts, and duplicates.
import { Checkbox, Field, Form } from "../components/fields.js";
import { Status } from "../components/status.js";
import { downloadFile } from "../lib/download.js";
import { useDraft } from "../lib/draft.js";
import { formatCount, formatNumber } from "../lib/format.js";
import { navigate } from "../lib/router.js";
import { html, useMemo } from "../vendor/preact.js";
import { useGraphRequest } from "./api.js";
import { getFactKey } from "./decision_store.js";
import { FactList, KEY_HINT, SAME_AS } from "./facts.js";
import { RelationField } from "./relations.js";

const MAX_FACTS_SEARCHED_UNASKED = 20_000; // The search of a larger graph may take minutes, and cannot be cancelled.
const DEFAULTS = { top: "100", relation: "", per_relation: "", min_probability: "0.05", type: "", restatements: "yes" };

const buildRelationFilter = ({ relation, per_relation }) => ({
  relations: relation ? [relation] : [],
  per_relation: Number(per_relation) || null,
});

const LISTS = {
  complete: {
    noun: "missing fact",
    description: "Facts that the graph probably lacks, the most probable first.",
    fields: ["relation", "per_relation", "min_probability", "type", "restatements"],
    buildBody: (query) => ({
      ...buildRelationFilter(query),
      min_probability: Number(query.min_probability),
      types: query.type ? [query.type] : [],
      restatements: query.restatements === "yes",
    }),
    convertItem: (item) => item,
  },
  audit: {
    noun: "suspect fact",
    description:
      "Stored facts that are probably wrong, the most suspect first. The probability is that of the fact being true.",
    fields: ["relation", "per_relation"],
    buildBody: buildRelationFilter,
    convertItem: (item) => ({ ...item, stored: true }),
  },
  duplicates: {
    noun: "possible duplicate",
    description: "Pairs of entities that may be the same thing. Same adds an owl:sameAs fact; it does not merge them.",
    fields: ["min_probability"],
    buildBody: (query) => ({ min_probability: Number(query.min_probability) }),
    convertItem: ({ pair, labels = pair, ...item }) => ({
      ...item,
      fact: [pair[0], SAME_AS, pair[1]],
      labels: [labels[0], "sameAs", labels[1]],
    }),
  },
};

export function ReviewTab({ graph, params, decisions }) {
  const list = LISTS[params.tab];
  const draft = useDraft(params.tab, params, DEFAULTS);
  const query = { ...DEFAULTS, ...params };
  const isRequested = "top" in params || graph.model.facts <= MAX_FACTS_SEARCHED_UNASKED;
  const request = useGraphRequest(
    graph,
    params.tab,
    isRequested ? { top: Number(query.top), ...list.buildBody(query) } : null,
  );
  const items = useMemo(() => request.data?.map(list.convertItem), [request.data]);
  const submit = () => {
    draft.clear();
    navigate("graph", {
      graph: graph.id,
      tab: params.tab,
      ...Object.fromEntries(["top", ...list.fields].map((name) => [name, draft.fields[name]])),
    });
    request.retry();
  };
  const controls = {
    relation: html`<${RelationField} graph=${graph} emptyText="All" ...${draft.bind("relation")} />`,
    per_relation: html`<${Field} label="Per relation" size="narrow"
      ><input type="number" min="1" placeholder="All" ...${draft.bind("per_relation")}
    /><//>`,
    min_probability: html`<${Field} label="Min. probability" size="narrow"
      ><input type="number" min="0" max="1" step="any" ...${draft.bind("min_probability")}
    /><//>`,
    type: html`<${Field} label="Type of the tail" size="narrow"
      ><input placeholder="Any" ...${draft.bind("type")}
    /><//>`,
    restatements: html`<${Checkbox} label="Restatements" ...${draft.bindCheckbox("restatements")} />`,
  };
  const decidedCount = items?.filter((item) => decisions.byFact.has(getFactKey(item.fact))).length;
  const download = () =>
    downloadFile(`${graph.name}-${params.tab}.jsonl`, request.data.map((item) => `${JSON.stringify(item)}\n`).join(""));
  return html`<${Form} class="card" onSubmit=${submit}>
      <div class="fields">
        ${list.fields.map((name) => controls[name])}
        <${Field} label="Rows" size="narrow"
          ><input type="number" min="1" max="10000" required ...${draft.bind("top")}
        /><//>
        <button class="primary">Search</button>
      </div>
      <p class="hint">${list.description}</p>
    <//>
    <${Status} request=${request} busyText="Searching the graph…" />
    ${items?.length === 0 && html`<p class="card empty">No ${list.noun} was found with these settings.</p>`}
    ${
      items?.length > 0 &&
      html`<section class="card" aria-label="Results">
        <div class="card-heading">
          <h2>
            ${formatCount(items.length, list.noun)} <span class="hint">${formatNumber(decidedCount)} decided</span>
          </h2>
          ${KEY_HINT}
          <button onClick=${download}>Download list</button>
        </div>
        <${FactList} label="Results" graph=${graph} items=${items} decisions=${decisions} />
      </section>`
    }`;
}
