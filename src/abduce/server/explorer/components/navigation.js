// Links between queries, and panels that keep their results while another is shown.
import { formatLink, navigate } from "../lib/router.js";
import { html, useRef } from "../vendor/preact.js";

export function Link({ view, params, children, ...attributes }) {
  const followLink = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigate(view, params);
    scrollTo(0, 0);
  };
  return html`<a href=${formatLink(view, params)} onClick=${followLink} ...${attributes}>${children}</a>`;
}

/** Shows `children` as the panel `active`. Every earlier panel stays mounted, hidden, with its last properties. */
export function Panels({ active, children }) {
  const panels = useRef(new Map()).current.set(active, children);
  return [...panels].map(
    ([name, panel]) => html`<div key=${name} data-panel=${name} hidden=${name !== active}>${panel}</div>`,
  );
}
