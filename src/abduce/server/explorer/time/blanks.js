// The values that best fill the blanks of a text.
import { Cell, Grid, Row } from "../components/grid.js";
import { Status } from "../components/status.js";
import { EvidenceList, Score } from "../components/values.js";
import { callRoute, postTo } from "../lib/api.js";
import { downloadFile } from "../lib/download.js";
import { splitLines } from "../lib/format.js";
import { useAction, useRequest } from "../lib/requests.js";
import { html } from "../vendor/preact.js";

const BLANK = /_{3,}|<mask>|\[mask\]/gi;

export const hasBlank = (text) => text.search(BLANK) >= 0;

function insertValues(text, option) {
  const values = text.match(BLANK).length > 1 ? option.split(";") : [option];
  return text.replace(BLANK, (blank) => values.shift()?.trim() ?? blank);
}

export function Blanks({ query, onFill }) {
  const filling = useRequest({ text: query.text, options: splitLines(query.options) }, postTo("time/fill"));
  const explaining = useAction(async (option) => {
    const { answers } = await callRoute("time/fill", {
      body: { text: filling.input.text, options: [option], explain: "problog" },
    });
    answers[0].problog.forEach((program, index) => downloadFile(`blank-${index + 1}.pl`, program));
  });
  const renderAnswer = (answer) =>
    html`<${Row} class="filling">
      <${Cell}>
        <div class="row-heading">
          <strong>${answer.value}</strong>
          ${answer.range && html`<span class="hint">likely ${answer.range.join(" to ")}</span>`}
          <${Score} value=${answer.score} />
        </div>
        <${EvidenceList} evidence=${answer.evidence} />
      <//>
      <${Cell} class="actions">
        <button tabindex="-1" onClick=${() => onFill(insertValues(filling.input.text, answer.value))}>Insert</button>
        ${!answer.unreadable && html`<button tabindex="-1" class="quiet" title="Download the constraints as a program" onClick=${() => explaining.run(answer.value)}>ProbLog</button>`}
      <//>
    <//>`;
  return html`<section class="card" aria-label="Blanks">
    <div class="card-heading"><h2>Best values for the blank</h2></div>
    <${Status} request=${filling} busyText="Filling in…" />
    <${Status} request=${explaining} />
    ${filling.data && html`<${Grid} label="Values for the blank">${filling.data.answers.map(renderAnswer)}<//>`}
  </section>`;
}
