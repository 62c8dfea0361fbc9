// Asking for the missing part of a fact, or for the probability of a whole one.
import { Field, Form } from "../components/fields.js";
import { Status } from "../components/status.js";
import { callRoute } from "../lib/api.js";
import { useDraft } from "../lib/draft.js";
import { formatCount, getLabel, truncateText } from "../lib/format.js";
import { useRequest } from "../lib/requests.js";
import { navigate } from "../lib/router.js";
import { html } from "../vendor/preact.js";
import { callGraph } from "./api.js";
import { FactList, KEY_HINT, MAX_NAME_LENGTH } from "./facts.js";
import { RelationField } from "./relations.js";
import { EntityInput, Suggestions } from "./search.js";

const ROLES = ["head", "relation", "tail"];
const EMPTY_QUERY = { head: "", relation: "", tail: "", type: "" };

/** An answer whose probability prints as 0.00 is set apart, unless it is a likely one should an answer be missing. */
const isNegligible = ({ probability, probability_if_missing: ifMissing = 0 }) =>
  probability < 0.005 && ifMissing < 0.25;

async function findLabels(graph, triple, signal) {
  const findEntityLabel = async (name) =>
    name === "?" ? name : (await callGraph(graph, "search", { text: name, top: 1 }, signal))[0].label;
  const [head, tail] = await Promise.all([triple[0], triple[2]].map(findEntityLabel));
  return [head, graph.model.relations.find(({ name }) => name === triple[1])?.label ?? triple[1], tail];
}

async function answerQuery(graph, query, signal) {
  const body = Object.fromEntries(ROLES.map((role) => [role, query[role] || "?"]));
  if (!Object.values(body).includes("?")) {
    const scored = await callGraph(graph, "score", body, signal);
    return { labels: scored.labels ?? scored.fact, scored };
  }
  const prediction = await callGraph(graph, "predict", { ...body, types: query.type ? [query.type] : [] }, signal);
  const [labels, blankIndex] = [await findLabels(graph, prediction.query, signal), prediction.query.indexOf("?")];
  const fillBlank = (name, label) => ({
    fact: prediction.query.with(blankIndex, name),
    labels: labels.with(blankIndex, label),
  });
  const answers = prediction.answers.map((answer) => ({
    ...answer,
    ...fillBlank(answer.value, answer.label ?? answer.value),
  }));
  return {
    labels,
    stored: prediction.stored.map((name) => ({
      ...fillBlank(name, getLabel(prediction.stored_labels, name)),
      stored: true,
    })),
    storedCount: prediction.stored_count,
    likely: answers.filter((answer) => !isNegligible(answer)),
    negligible: answers.filter(isNegligible),
  };
}

function Answers({ result, ...list }) {
  const { labels, scored, stored, storedCount, likely, negligible } = result;
  const renderList = (label, items) => html`<${FactList} label=${label} items=${items} ...${list} />`;
  return html`<section class="card answers" aria-label="Answers">
    <div class="card-heading">
      <h2>${labels.map((label) => truncateText(label, MAX_NAME_LENGTH)).join(" · ")}</h2>
      ${KEY_HINT}
    </div>
    ${
      scored
        ? renderList("The fact", [scored])
        : html`${
            storedCount > 0 &&
            html`<h3>
                ${formatCount(storedCount, "stored answer")}${storedCount > stored.length && `, the first ${stored.length} shown`}
              </h3>
              <div class="stored">${renderList("Stored answers", stored)}</div>`
          }
          ${
            likely.length
              ? html`<h3>${formatCount(likely.length, "predicted answer")}</h3>
                  ${renderList("Predicted answers", likely)}`
              : html`<p class="empty">${storedCount ? "Nothing else fits." : "Nothing fits."}</p>`
          }
          ${
            negligible.length > 0 &&
            html`<details>
              <summary>${formatCount(negligible.length, "candidate")} with a probability near 0</summary>
              ${renderList("Improbable answers", negligible)}
            </details>`
          }`
    }
  </section>`;
}

export function QueryTab({ graph, params, decisions }) {
  const isSubmitted = ROLES.some((role) => role in params);
  const examples = useRequest(graph.is_served && !isSubmitted ? {} : null, (_, signal) =>
    callRoute("examples", { signal }),
  );
  const draft = useDraft("query", params, EMPTY_QUERY);
  const isEdited = Object.keys(draft.edits).length > 0;
  const example = !isSubmitted &&
    !isEdited &&
    examples.data && { head: examples.data.query[0], relation: examples.data.query[1] };
  const fields = { ...draft.fields, ...example };
  const query = isSubmitted ? { ...EMPTY_QUERY, ...params } : example ? fields : null;
  const request = useRequest(query && { ...query, version: graph.model.version }, (input, signal) =>
    answerQuery(graph, input, signal),
  );
  const update = (changes) => draft.update({ ...fields, ...changes });
  const submit = (values) => {
    draft.clear();
    navigate("graph", {
      graph: graph.id,
      tab: "query",
      ...Object.fromEntries(Object.keys(EMPTY_QUERY).map((name) => [name, values[name]])),
    });
    request.retry();
  };
  const renderEntityInput = (role, label) =>
    html`<${EntityInput}
      graph=${graph}
      label=${label}
      name=${role}
      placeholder="?"
      value=${fields[role]}
      onInput=${(text) => update({ [role]: text })}
    />`;
  const renderSuggestions = (role) =>
    query[role] &&
    html`<${Suggestions}
      graph=${graph}
      text=${query[role]}
      onChoose=${(name) => submit({ ...query, [role]: name })}
    />`;
  return html`<${Form} class="card" onSubmit=${() => submit(fields)}>
      <div class="fields">
        ${renderEntityInput("head", "Head")}
        <${RelationField}
          graph=${graph}
          emptyText="?"
          name="relation"
          value=${fields.relation}
          onInput=${({ target }) => update({ relation: target.value })}
        />
        ${renderEntityInput("tail", "Tail")}
        <${Field} label="Answer type" size="narrow">
          <input
            name="type"
            placeholder="Any"
            value=${fields.type}
            onInput=${({ target }) => update({ type: target.value })}
          />
        <//>
        <button class="primary">Ask</button>
      </div>
      <p class="hint">
        Leave one of head, relation and tail empty to predict it, or fill in all three to score the fact.
      </p>
    <//>
    <${Status} request=${examples.isBusy ? examples : request}
      >${request.error?.status === 400 && ["head", "tail"].map(renderSuggestions)}<//
    >
    ${request.data && html`<${Answers} result=${request.data} graph=${graph} decisions=${decisions} />`}`;
}
