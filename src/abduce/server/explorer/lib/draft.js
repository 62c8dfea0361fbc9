// The fields of a form, including what has been typed and not yet submitted.
import { useState } from "../vendor/preact.js";
import { formatLink } from "./router.js";
import { loadValue, saveValue } from "./storage.js";

/** A field's value is the edit that was made at this address, or else its parameter, or else its default. */
export function useDraft(name, params, defaults) {
  const [key, link] = [`draft:${name}`, formatLink(name, params)];
  const [draft, setDraft] = useState(() => loadValue(key));
  const getEdits = (source) => (source?.link === link ? source.edits : {});
  const save = (next) => {
    saveValue(key, next);
    setDraft(next);
  };
  const edits = getEdits(draft);
  const fields = Object.fromEntries(
    Object.keys(defaults).map((field) => [field, edits[field] ?? params[field] ?? defaults[field]]),
  );
  const update = (changes) => save({ link, edits: { ...getEdits(loadValue(key)), ...changes } });
  return {
    fields,
    edits,
    update,
    clear: () => save(null),
    /** Return the properties of the input element of `field`. */
    bind: (field) => ({
      name: field,
      value: fields[field],
      onInput: (event) => update({ [field]: event.target.value }),
    }),
    bindCheckbox: (field) => ({
      name: field,
      checked: fields[field] === "yes",
      onChange: (event) => update({ [field]: event.target.checked ? "yes" : "no" }),
    }),
  };
}
