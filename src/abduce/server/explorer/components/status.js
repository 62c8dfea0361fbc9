// The progress or the failure of a call.
import { capitalize } from "../lib/format.js";
import { html } from "../vendor/preact.js";

/** `request` comes from `useRequest` or `useAction`. `children` are further remedies for its error. */
export function Status({ request, busyText = "Working…", children }) {
  const { isBusy, error } = request;
  return html`<div class="status" role="status">
    ${isBusy && html`<p class="busy">${busyText}</p>`}
    ${
      error &&
      html`<div class="error">
        <p>${capitalize(error.message)}</p>
        ${error.canRetry && html`<button type="button" onClick=${request.retry}>Retry</button>`} ${children}
      </div>`
    }
  </div>`;
}
