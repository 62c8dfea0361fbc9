// One entity: its neighbourhood, and its stored and predicted facts.
import { Form } from "../components/fields.js";
import { Cell, Grid, Row } from "../components/grid.js";
import { Link } from "../components/navigation.js";
import { Status } from "../components/status.js";
import { Table } from "../components/values.js";
import { useDraft } from "../lib/draft.js";
import { formatCount, formatNumber, truncateText } from "../lib/format.js";
import { navigate } from "../lib/router.js";
import { html } from "../vendor/preact.js";
import { useGraphRequest } from "./api.js";
import { EntityLink, FactList, KEY_HINT, MAX_NAME_LENGTH, RelationName } from "./facts.js";
import { Neighbourhood } from "./neighbourhood.js";
import { EntityInput, Suggestions } from "./search.js";

const LISTED_PER_RELATION = 12;
const MAX_LISTED_PER_RELATION = 10_000;
const MAX_ATTRIBUTE_LENGTH = 1000;
const ARROWS = { out: "→", in: "←", both: "↔" };

function StoredFacts({ graph, entity, onShowAll }) {
  const renderGroup = ({ relation, label, direction, count, entities }) => {
    const query = { graph: graph.id, tab: "query", relation, [direction === "in" ? "tail" : "head"]: entity.name };
    return html`<${Row} class="group">
      <${Cell}>
        <${Link} view="graph" params=${query} tabindex="-1"><${RelationName} name=${relation} label=${label} /><//
        >${" "}
        <span role="img" aria-label=${{ out: "to", in: "from", both: "with" }[direction]}>${ARROWS[direction]}</span>
      <//>
      <${Cell} class="chips">
        ${entities.map((other) => html`<${EntityLink} graph=${graph} name=${other.name} label=${other.label} />`)}
        ${count > entities.length && html`<button class="link" tabindex="-1" onClick=${onShowAll}>${formatNumber(count - entities.length)} more</button>`}
      <//>
    <//>`;
  };
  return html`<${Grid} label="Stored facts" class="groups">${entity.groups.map(renderGroup)}<//>`;
}

export function EntityTab({ graph, params, decisions }) {
  const name = params.entity ?? graph.model.example_entity;
  const draft = useDraft("entity", params, { search: "" });
  const stored = useGraphRequest(graph, "facts", {
    entity: name,
    top: params.all ? MAX_LISTED_PER_RELATION : LISTED_PER_RELATION,
  });
  const entity = stored.data;
  const predicted = useGraphRequest(
    graph,
    "complete",
    entity ? { entity: entity.name, top: 20, min_probability: 0.05 } : null,
  );
  const predictions = entity && predicted.input?.body.entity === entity.name ? predicted.data : undefined;
  const browse = (text, extra) => {
    draft.clear();
    navigate("graph", { graph: graph.id, tab: "entity", entity: text, ...extra });
  };
  const storedCount = entity?.groups.reduce((sum, group) => sum + group.count, 0);
  return html`<${Form} class="card fields" onSubmit=${() => draft.fields.search && browse(draft.fields.search)}>
      <${EntityInput}
        graph=${graph}
        label="Find an entity"
        name="entity"
        placeholder="A name or a part of one"
        value=${draft.fields.search}
        onInput=${(search) => draft.update({ search })}
        onChoose=${browse}
      />
      <button class="primary">Show</button>
    <//>
    <${Status} request=${stored}
      >${stored.error?.status === 400 && html`<${Suggestions} graph=${graph} text=${name} onChoose=${browse} />`}<//
    >
    ${
      entity &&
      html`<section class="card entity-card" aria-label="Stored facts">
          <div class="card-heading">
            <h2 title=${entity.name}>
              ${truncateText(entity.label, 4 * MAX_NAME_LENGTH)}${" "}
              <span class="hint">${formatCount(storedCount, "stored fact")}</span>
            </h2>
            ${entity.name !== entity.label && html`<code>${truncateText(entity.name, 4 * MAX_NAME_LENGTH)}</code>`}
          </div>
          ${
            entity.attributes.length > 0 &&
            html`<div class="attributes">
              <${Table}
                label="Attributes"
                header=${["Attribute", "Value"]}
                rows=${entity.attributes.map((row) => row.map((cell) => truncateText(cell, MAX_ATTRIBUTE_LENGTH)))}
              />
            </div>`
          }
          <div class="neighbourhood">
            <${Neighbourhood} entity=${entity} predictions=${predictions} onBrowse=${browse} />
            ${storedCount > 0 && html`<${StoredFacts} graph=${graph} entity=${entity} onShowAll=${() => browse(entity.name, { all: "yes" })} />`}
          </div>
        </section>
        <section class="card" aria-label="Predicted facts">
          <div class="card-heading">
            <h2>Predicted facts</h2>
            ${predictions?.length > 0 && KEY_HINT}
          </div>
          <${Status} request=${predicted} />
          ${predictions?.length === 0 && html`<p class="empty">No missing fact is probable.</p>`}
          ${predictions?.length > 0 && html`<${FactList} label="Predicted facts" graph=${graph} items=${predictions} decisions=${decisions} />`}
        </section>`
    }`;
}
