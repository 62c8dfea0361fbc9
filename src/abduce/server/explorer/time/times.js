// The text with its times marked, and each time's value, readings, flags and evidence.
import { Cell, Grid, Row } from "../components/grid.js";
import { Status } from "../components/status.js";
import { EvidenceList, Probability, Scroller } from "../components/values.js";
import { callRoute } from "../lib/api.js";
import { downloadFile, downloadJson } from "../lib/download.js";
import { capitalize, formatCount } from "../lib/format.js";
import { useAction } from "../lib/requests.js";
import { html, useMemo, useRef } from "../vendor/preact.js";

function renderMarkedText(text, times, flagsByStart, focusRow) {
  const characters = [...text]; // The server counts code points, where JavaScript counts UTF-16 units.
  const sliceText = (start, end) => characters.slice(start, end).join("");
  const parts = times.map((time, index) => [
    sliceText(times[index - 1]?.end ?? 0, time.start),
    html`<mark
      class=${flagsByStart.has(time.start) ? "flagged" : ""}
      title=${time.words}
      onClick=${() => focusRow(index)}
      >${time.text}</mark
    >`,
  ]);
  return [parts, sliceText(times.at(-1)?.end ?? 0)];
}

function formatStandardValues({ kind, value, until, instant, date, rrule }) {
  const range = until ? `${value}/${until}` : value;
  return (
    kind === "clock" && instant && !until ? [instant] : [range, kind !== "frequency" && (instant ?? date), rrule]
  ).filter(Boolean);
}

const TimeRow = ({ time, flags = [] }) =>
  html`<${Row} class="time ${flags.length ? "flagged" : ""}">
    <${Cell} class="source"
      ><mark class=${flags.length ? "flagged" : ""}>${time.text}</mark><span class="hint">${time.kind}</span><//
    >
    <${Cell}>
      <div class="row-heading">
        <strong class="words">${time.words}</strong>
        ${formatStandardValues(time).map((value) => html`<code class="standard">${value}</code>`)}
        ${time.readings && html`<${Probability} value=${time.probability} />`}
      </div>
      ${time.readings?.slice(1).map((reading) => html`<p class="hint">or ${reading.words} (${reading.probability.toFixed(2)})</p>`)}
      <${EvidenceList} evidence=${time.probability ? time.evidence.filter(({ kind }) => kind !== "stated") : []} />
      ${flags.map(
        (flag) =>
          html`<div class="flag">
            <strong>${capitalize(flag.reason)}: expected ${flag.expected.text}</strong>
            <${EvidenceList} evidence=${flag.evidence} />
          </div>`,
      )}
    <//>
  <//>`;

export function Times({ result }) {
  const { body, times, flags } = result;
  const card = useRef();
  const exporting = useAction(async () => {
    const { timeml } = await callRoute("time/parse", { body: { ...body, format: "timeml" } });
    downloadFile("times.tml", timeml);
  });
  const content = useMemo(() => {
    const flagsByStart = Map.groupBy(flags, (flag) => flag.start);
    const focusRow = (index) => card.current.querySelectorAll("[role=row]")[index].focus();
    return html`<${Scroller} label="The text with its times marked"
        ><p class="marked">${renderMarkedText(body.text, times, flagsByStart, focusRow)}</p><//
      >
      <${Grid} label="Times"
        >${times.map((time) => html`<${TimeRow} time=${time} flags=${flagsByStart.get(time.start)} />`)}<//
      >`;
  }, [result]);
  if (!times.length) return html`<p class="card empty">No times were found. The text must be in English.</p>`;
  return html`<section class="card times" aria-label="Times" ref=${card}>
    <div class="card-heading">
      <h2>
        ${formatCount(times.length, "time")}${" "}
        ${flags.length > 0 && html`<span class="badge bad">${formatCount(flags.length, "flag")}</span>`}
      </h2>
      <button onClick=${() => exporting.run()}>Download TimeML</button>
      <button onClick=${() => downloadJson("times.json", { times, flags })}>Download JSON</button>
    </div>
    <${Status} request=${exporting} />
    ${content}
  </section>`;
}
