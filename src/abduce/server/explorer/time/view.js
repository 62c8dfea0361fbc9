// The time view: the text's form, and the calls that read it.
import { Checkbox, Field, Form, SourceBar } from "../components/fields.js";
import { Status } from "../components/status.js";
import { callRoute } from "../lib/api.js";
import { useDraft } from "../lib/draft.js";
import { useRequest } from "../lib/requests.js";
import { navigate } from "../lib/router.js";
import { html } from "../vendor/preact.js";
import { Blanks, hasBlank } from "./blanks.js";
import { EXAMPLES } from "./examples.js";
import { Timeline } from "./timeline.js";
import { Times } from "./times.js";

const ZONES = ["UTC", ...Intl.supportedValuesOf("timeZone")];
const LOCALES = ["en-US", "en-GB", "en-AU", "en-CA", "en-IE", "en-IN", "en-NZ", "en-ZA"];
const DEFAULTS = {
  now: new Date(Date.now() - 60_000 * new Date().getTimezoneOffset()).toISOString().slice(0, 16),
  zone: ZONES.find((zone) => zone === Intl.DateTimeFormat().resolvedOptions().timeZone) ?? "UTC",
  locale: /^[a-z]{2}-[A-Z]{2}$/.test(navigator.language) ? navigator.language : "",
  encoder: "yes",
  false_alarms: "0.05",
  options: "",
};

async function readText(query, signal) {
  const body = {
    text: query.text,
    now: query.now || null,
    locale: query.locale.trim() || null,
    encoder: query.encoder === "yes",
  };
  const zone = query.zone.trim() || null;
  const [{ times }, { flags }, timeline] = await Promise.all([
    callRoute("time/parse", { body, signal }),
    callRoute("time/check", { body: { ...body, false_alarms: Number(query.false_alarms) }, signal }),
    callRoute("time/timeline", { body: { ...body, zone }, signal }),
  ]);
  return { body, zone, times, flags, timeline };
}

const DataList = ({ id, values }) =>
  html`<datalist id=${id}>${values.map((value) => html`<option value=${value} />`)}</datalist>`;
const DATA_LISTS = html`<${DataList} id="zones" values=${ZONES} /><${DataList} id="locales" values=${LOCALES} />`;

export function TimeView({ params }) {
  const examples = useRequest({}, (_, signal) => callRoute("examples", { signal }));
  const example = examples.data?.text;
  const draft = useDraft("time", params, { ...DEFAULTS, text: "text_length" in params ? "" : (example ?? "") });
  const showsExample = example && draft.fields.text === example;
  const query = "text" in params ? { ...DEFAULTS, ...params } : showsExample ? { ...DEFAULTS, text: example } : null;
  const reading = useRequest(query, readText);
  const submit = (changes) => {
    draft.clear();
    navigate("time", { ...draft.fields, ...changes });
    reading.retry();
  };
  const result = reading.data;
  return html`<div class="columns time-view">
    <${Form} class="card input" onSubmit=${() => submit()}>
      <${SourceBar}
        title="Text"
        examples=${{ ...(example && { "A chat": example }), ...EXAMPLES }}
        onExample=${(text) => submit({ text, options: "" })}
        onOpen=${(text) => draft.update({ text })}
      />
      <textarea
        class="prose"
        rows="8"
        aria-label="English text"
        placeholder="Paste an email, a chat or a note"
        ...${draft.bind("text")}
      />
      <div class="fields">
        <${Field} label="Written on" size="wide"><input type="datetime-local" ...${draft.bind("now")} /><//>
        <${Field} label="Time zone"
          ><input list="zones" autocomplete="off" placeholder="None" ...${draft.bind("zone")}
        /><//>
        <${Field} label="Locale" size="narrow"
          ><input list="locales" autocomplete="off" placeholder="Any" ...${draft.bind("locale")}
        /><//>
      </div>
      ${DATA_LISTS}
      ${
        hasBlank(draft.fields.text) &&
        html`<${Field} label="Values to rank for the blank (one a line; separate those of several blanks with ;)">
          <textarea rows="3" placeholder="Leave empty to get proposals" ...${draft.bind("options")} />
        <//>`
      }
      <div class="actions">
        <button class="primary">Read</button>
        <span class="hint"
          >Write ___ for a missing time<span class="keys"> · <kbd>Ctrl</kbd>+<kbd>Enter</kbd> reads</span></span
        >
      </div>
      <details>
        <summary>Options</summary>
        <${Checkbox}
          label="Use the language model for am or pm, past or future, and plausibility"
          ...${draft.bindCheckbox("encoder")}
        />
        <${Field} label="Fraction of valid times that may be flagged">
          <input type="number" min="0" max="0.99" step="any" required ...${draft.bind("false_alarms")} />
        <//>
      </details>
    <//>
    <div class="results">
      <${Status} request=${query || result ? reading : examples} busyText="Reading…">
        ${reading.error?.status === 503 && query.encoder === "yes" && html`<button onClick=${() => submit({ encoder: "no" })}>Use rules only</button>`}
      <//>
      ${!query && "text_length" in params && html`<p class="notice">This text was too long for a link. Open its file.</p>`}
      ${result && result.body.text !== draft.fields.text && html`<p class="notice">These results are for an earlier version of the text.</p>`}
      ${result && hasBlank(result.body.text) && html`<${Blanks} query=${reading.input} onFill=${(text) => submit({ text, options: "" })} />`}
      ${result && html`<${Times} result=${result} />`}
    </div>
    ${result && html`<${Timeline} result=${result} />`}
  </div>`;
}
