// One uploaded file: its first rows, the choice of its columns, and what is read from it.
import { Field, Select } from "../components/fields.js";
import { Status } from "../components/status.js";
import { Table } from "../components/values.js";
import { formatBytes, formatCount, truncateText } from "../lib/format.js";
import { useAction } from "../lib/requests.js";
import { html, useLayoutEffect, useState } from "../vendor/preact.js";
import { callWorkspace } from "./api.js";

const TRIPLE = ["Head", "Relation", "Tail"];
// `columns` are those to choose, and `header` is that of the rows as they are read.
const ROLES = {
  facts: { title: "Facts", noun: "fact", columns: TRIPLE },
  negatives: { title: "Facts that do not hold", noun: "negative", columns: TRIPLE },
  nodes: {
    title: "Descriptions and attributes",
    noun: "node",
    columns: ["Entity"],
    header: ["Entity", "Attribute", "Value"],
    columnOption: "id_column",
    optionNames: ["header", "sheet", "delimiter"],
  },
  labels: { title: "Labels", noun: "label", columns: ["Name", "Label"], optionNames: ["sheet", "delimiter"] },
};
const BOOLEAN_CHOICES = [
  ["", "Detect"],
  ["true", "Yes"],
  ["false", "No"],
];
const SCALAR = { format: String, parse: (text) => text };
const BOOLEAN = { format: String, parse: (text) => text === "true", choices: BOOLEAN_CHOICES };
const LIST = { format: (values) => values.join(";"), parse: (text) => text.split(";") };
const MAPPING = {
  format: (mapping) =>
    Object.entries(mapping)
      .map((entry) => entry.join("="))
      .join(";"),
  parse: (text) => Object.fromEntries(text.split(";").map((entry) => [entry.split("=")[0], entry.split("=")[1] ?? ""])),
};
// The reader's errors name an option by its flag, so each label has it.
const OPTIONS = {
  header: ["First row is a header", BOOLEAN],
  sheet: ["Sheets, separated by ;", LIST],
  delimiter: ["Delimiter", SCALAR],
  comments: ["# starts a comment", BOOLEAN],
  relation_name: ["The only relation", SCALAR],
  truth_column: ["Column of true or false", SCALAR],
  id_column: ["A row is the entity in", SCALAR],
  relation_columns: ["Its relations, as A,B", SCALAR],
  list_columns: ["Its lists, as A,B", SCALAR],
  list_separator: ["Separator in a list", SCALAR],
  references: ["References, as COLUMN=KEY;…", MAPPING],
};

const serializeSettings = ({ role, options }) => JSON.stringify([role, Object.entries(options).sort()]);

export const isPreviewed = (file, settings) =>
  Boolean(file.preview) && serializeSettings(file) === serializeSettings(settings);

/** The choice takes effect when it is complete, or empty. A table of one relation needs no relation column. */
function ColumnFields({ titles, firstRow, value, onChange }) {
  const [positions, setPositions] = useState(() => {
    const chosen = value?.split(",") ?? titles.map(() => "");
    return chosen.length < titles.length ? [chosen[0], "", chosen[1]] : chosen;
  });
  const isComplete = (chosen) => Boolean(chosen[0] && chosen.at(-1));
  const columns = firstRow.map((cell, index) => [`${index + 1}`, `${index + 1}: ${truncateText(cell, 30)}`]);
  const choose = (index, position) => {
    const chosen = positions.with(index, position);
    setPositions(chosen);
    onChange(isComplete(chosen) ? chosen.filter(Boolean).join(",") : undefined);
  };
  const emptyText = isComplete(positions) ? "None" : "Detect";
  return html`<div class="fields">
      ${titles.map(
        (title, index) =>
          html`<${Field} label=${title}>
            <${Select}
              name="${title.toLowerCase()}_column"
              options=${[["", emptyText], ...columns]}
              value=${positions[index]}
              onChange=${({ target }) => choose(index, target.value)}
            />
          <//>`,
      )}
    </div>
    ${positions.some(Boolean) && !isComplete(positions) && html`<p class="notice">Choose both ${titles[0]} and ${titles.at(-1)}. Until then, the columns are detected.</p>`}`;
}

function OptionField({ name, value, onChange }) {
  const [label, { format, parse, choices }] = OPTIONS[name];
  const change = ({ target }) => onChange(target.value ? parse(target.value) : undefined);
  const text = value === undefined ? "" : format(value);
  return html`<${Field} label=${html`${label} <code>--${name.replace("_", "-")}</code>`}>
    ${choices ? html`<${Select} name=${name} options=${choices} value=${text} onChange=${change} />` : html`<input name=${name} defaultValue=${text} onChange=${change} />`}
  <//>`;
}

export function FileCard({ graph, file, settings, onChange, onPreview, onRemove }) {
  const { role, options } = settings;
  const { rows, sample, count, messages = [], error } = file.preview ?? {};
  const previewing = useAction(async (body) => onPreview(await callWorkspace(graph.id, "/preview", { body })));
  const isOutdated = !isPreviewed(file, settings);
  // One call at a time, so that the server stores the latest settings last.
  useLayoutEffect(() => {
    if (isOutdated && !previewing.isBusy && !previewing.error) previewing.run({ name: file.name, role, options });
  });
  const change = (changes) => {
    if (previewing.error) previewing.reset();
    onChange({ role, options, ...changes });
  };
  const omitOption = (name) => Object.fromEntries(Object.entries(options).filter(([key]) => key !== name));
  const setOption = (name) => (value) =>
    change({ options: value === undefined ? omitOption(name) : { ...options, [name]: value } });
  const { columns, columnOption = "columns", optionNames = Object.keys(OPTIONS) } = ROLES[role];
  const roleOptions = Object.entries(ROLES).map(([name, { title }]) => [name, title]);
  return html`<section class="card file" aria-label=${file.name}>
    <div class="card-heading">
      <h2>${file.name} <span class="hint">${formatBytes(file.bytes)}</span></h2>
      <${Select}
        name="role"
        aria-label="Content of the file"
        options=${roleOptions}
        value=${role}
        onChange=${({ target }) => change({ role: target.value, options: {} })}
      />
      <button onClick=${onRemove}>Remove</button>
    </div>
    ${
      rows?.length > 0 &&
      html`<${Table}
          label="The first rows of the file"
          header=${rows[0].map((_, index) => `Column ${index + 1}`)}
          rows=${rows}
        />
        <${ColumnFields}
          key=${role}
          titles=${columns}
          firstRow=${rows[0]}
          value=${options[columnOption]}
          onChange=${setOption(columnOption)}
        />`
    }
    ${
      (rows || error) &&
      html`<details>
        <summary>More table options</summary>
        <div class="fields table-options">
          ${optionNames.map((name) => html`<${OptionField} key=${role + name} name=${name} value=${options[name]} onChange=${setOption(name)} />`)}
        </div>
      </details>`
    }
    <${Status}
      request=${{ ...previewing, error: previewing.error ?? (!isOutdated && error ? { message: `Cannot read ${error}` } : null) }}
      busyText="Reading the file…"
    />
    ${
      sample &&
      html`<div class="sample">
        <h3>Read as ${formatCount(count, ROLES[file.role].noun)}</h3>
        <${Table}
          label="The first rows as they are read"
          header=${ROLES[file.role].header ?? ROLES[file.role].columns}
          rows=${sample}
        />
      </div>`
    }
    ${messages.map((message) => html`<p class="hint">${message}</p>`)}
  </section>`;
}
