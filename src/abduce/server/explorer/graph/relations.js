// Choosing a relation.
import { Field, Select } from "../components/fields.js";
import { truncateText } from "../lib/format.js";
import { html, useMemo } from "../vendor/preact.js";

const MAX_OPTION_LENGTH = 120;

/** `emptyText` describes the choice of no relation, whose value is "". */
export function RelationField({ graph, emptyText, ...select }) {
  const options = useMemo(() => {
    const byLabel = Map.groupBy(graph.model.relations, ({ label }) => label);
    const describe = ({ name, label }) => truncateText(byLabel.get(label).length > 1 ? name : label, MAX_OPTION_LENGTH);
    const entries = graph.model.relations.map((relation) => [relation.name, describe(relation)]);
    return [["", emptyText], ...entries.sort((first, second) => first[1].localeCompare(second[1]))];
  }, [graph.model]);
  return html`<${Field} label="Relation"><${Select} options=${options} ...${select} /><//>`;
}
