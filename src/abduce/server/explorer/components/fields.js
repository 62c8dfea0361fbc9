// Form controls.
import { callRoute } from "../lib/api.js";
import { useAction } from "../lib/requests.js";
import { html, useRef } from "../vendor/preact.js";
import { Status } from "./status.js";

export const Field = ({ label, size = "", children }) =>
  html`<label class="field ${size}"><span>${label}</span>${children}</label>`;

export const Checkbox = ({ label, ...input }) =>
  html`<label class="checkbox"><input type="checkbox" ...${input} />${label}</label>`;

/** `options` has a [value, text] for each choice. */
export const Select = ({ options, ...select }) =>
  html`<select ...${select}>
    ${options.map(([value, text]) => html`<option value=${value}>${text}</option>`)}
  </select>`;

/** A form that calls `onSubmit`, also on Ctrl+Enter. */
export function Form({ onSubmit, children, ...attributes }) {
  const submit = (event) => {
    event.preventDefault();
    onSubmit(event);
  };
  const submitOnShortcut = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    event.currentTarget.requestSubmit();
  };
  return html`<form onSubmit=${submit} onKeyDownCapture=${submitOnShortcut} ...${attributes}>${children}</form>`;
}

export function FileButton({ onOpen, multiple, children, ...attributes }) {
  const input = useRef();
  const openFiles = ({ target }) => {
    if (target.files.length) onOpen([...target.files]);
    target.value = "";
  };
  return html`<button type="button" onClick=${() => input.current.click()} ...${attributes}>${children}</button>
    <input type="file" ref=${input} multiple=${multiple} hidden onChange=${openFiles} />`;
}

/** The heading of a text's form, with a menu of `examples` and a button to open a file. */
export function SourceBar({ title, examples, onExample, onOpen }) {
  const opening = useAction(async ([file]) => {
    const { text, warnings } = await callRoute("decode", { body: file });
    onOpen(text, file.name);
    return warnings;
  });
  const chooseExample = ({ target }) => {
    onExample(examples[target.value]);
    target.value = "";
    opening.reset();
  };
  const options = [["", "Examples"], ...Object.keys(examples).map((name) => [name, name])];
  return html`<div class="card-heading">
      <h2>${title}</h2>
      <${Select} name="example" class="examples" aria-label="Examples" options=${options} onChange=${chooseExample} />
      <${FileButton} onOpen=${opening.run}>Open file…<//>
    </div>
    <${Status} request=${opening} busyText="Opening…" />
    ${opening.data?.map((warning) => html`<p class="notice">${warning}</p>`)}`;
}
