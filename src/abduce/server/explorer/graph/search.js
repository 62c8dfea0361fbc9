// Choosing an entity by a name that may be partial or misspelled.
import { formatCount, truncateText } from "../lib/format.js";
import { html, useId, useLayoutEffect, useRef, useState } from "../vendor/preact.js";
import { useGraphRequest } from "./api.js";
import { MAX_NAME_LENGTH } from "./facts.js";

const SUGGESTION_COUNT = 8;

const renderMatch = ({ name, label, facts }) =>
  html`<span>${truncateText(label, MAX_NAME_LENGTH)}</span>${" "}
    <span class="hint"
      >${name !== label && `${truncateText(name, MAX_NAME_LENGTH)} · `}${formatCount(facts, "fact")}</span
    >`;

/** A combobox. `onInput` gets the typed text or the chosen name, and `onChoose` only the latter. */
export function EntityInput({ graph, label, name, value, placeholder, onInput, onChoose }) {
  const [id, list] = [useId(), useRef()];
  const [typedText, setTypedText] = useState(null); // null while the list is closed
  const [activeIndex, setActiveIndex] = useState(-1);
  const [chosen, setChosen] = useState(null);
  const isSearching = typedText !== null && typedText.trim() !== "?";
  const search = useGraphRequest(graph, "search", isSearching ? { text: typedText, top: SUGGESTION_COUNT } : null);
  const matches = (isSearching && search.data) || [];
  useLayoutEffect(() => list.current.children[activeIndex]?.scrollIntoView({ block: "nearest" }), [activeIndex]);
  const showMatches = (text) => {
    setTypedText(text);
    setActiveIndex(-1);
  };
  const choose = (match) => {
    showMatches(null);
    setChosen(match);
    onInput(match.name);
    onChoose?.(match.name);
  };
  const handleKey = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && !matches.length) showMatches(event.target.value);
    else if (step) setActiveIndex((Math.max(activeIndex, step < 0 ? 0 : -1) + step + matches.length) % matches.length);
    else if (event.key === "Enter" && matches[activeIndex]) choose(matches[activeIndex]);
    else return void (["Enter", "Escape"].includes(event.key) && showMatches(null));
    event.preventDefault();
  };
  const type = ({ target }) => {
    setChosen(null);
    showMatches(target.value);
    onInput(target.value);
  };
  return html`<div class="field wide combobox">
    <label for=${id}>${label}</label>
    <input
      id=${id}
      name=${name}
      role="combobox"
      autocomplete="off"
      autocapitalize="off"
      spellcheck=${false}
      aria-autocomplete="list"
      aria-controls="${id}-list"
      aria-expanded=${matches.length > 0}
      aria-activedescendant=${matches[activeIndex] && `${id}-${activeIndex}`}
      placeholder=${placeholder}
      value=${chosen?.name === value ? chosen.label : value}
      onInput=${type}
      onKeyDown=${handleKey}
      onBlur=${() => showMatches(null)}
    />
    <ul
      id="${id}-list"
      ref=${list}
      role="listbox"
      aria-label="Suggestions"
      aria-busy=${search.isBusy}
      hidden=${!matches.length}
      onMouseDown=${(event) => event.preventDefault()}
    >
      ${matches.map((match, index) => html`<li id="${id}-${index}" role="option" aria-selected=${index === activeIndex} onClick=${() => choose(match)}>${renderMatch(match)}</li>`)}
    </ul>
  </div>`;
}

/** The entities that the refused `text` may mean. There are none if it already identifies one. */
export function Suggestions({ graph, text, onChoose }) {
  const search = useGraphRequest(graph, "search", text === "?" ? null : { text, top: SUGGESTION_COUNT });
  if (search.isBusy) return html`<span class="busy"></span>`;
  const matches = search.data ?? [];
  if (!matches.length || matches[0].name === text || matches.filter(({ label }) => label === text).length === 1)
    return null;
  return html`<div class="actions suggestions">
    ${matches.map((match) => html`<button type="button" onClick=${() => onChoose(match.name)}>${renderMatch(match)}</button>`)}
  </div>`;
}
