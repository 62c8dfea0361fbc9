// The events in order, a group a day, each at its position on a 24-hour axis in the chosen zone.
import { Cell, Grid, Row } from "../components/grid.js";
import { Status } from "../components/status.js";
import { callRoute } from "../lib/api.js";
import { downloadFile } from "../lib/download.js";
import { capitalize, formatCount } from "../lib/format.js";
import { useAction } from "../lib/requests.js";
import { html, useMemo } from "../vendor/preact.js";

const DAY_FORMAT = new Intl.DateTimeFormat("en-GB", { dateStyle: "full", timeZone: "UTC" });

const getClock = (value) => value?.split("T")[1]?.slice(0, 5);
const getDayPercent = (clock) => (100 * (Number(clock.slice(0, 2)) + clock.slice(3) / 60)) / 24;

/** Return the day that groups `event`, or its period if that is longer. */
function describeDay(event) {
  const day = (event.local ?? event.value).split("T")[0];
  const isOneDay = /^\d{4}-\d\d-\d\d$/.test(day) && (getClock(event.value) || !event.until);
  return isOneDay ? DAY_FORMAT.format(new Date(day)) : capitalize(event.words);
}

function Track({ start, end, isFlagged }) {
  const left = start ? getDayPercent(start) : 0;
  const right = !start || end < start ? 100 : getDayPercent(end ?? start);
  const style = { left: `${left}%`, width: `${right - left}%` };
  return html`<div class="track" aria-hidden="true">
    <span class="${start ? "" : "all-day"} ${isFlagged ? "flagged" : ""}" style=${style}></span>
  </div>`;
}

function EventRow({ heading, start, end, bound, sentence, notes, isFlagged }) {
  return html`<${Row} class="event">
    ${heading && html`<${Cell} class="day">${heading}<//>`}
    <${Cell} class="clock"
      >${[bound, start ? [start, end].filter(Boolean).join("–") : !bound && "all day"].filter(Boolean).join(" ")}<//
    >
    <${Cell}>
      <${Track} start=${start} end=${end} isFlagged=${isFlagged} />
      <p>${sentence}</p>
      <p class="hint">${notes.filter(Boolean).join(" · ")}</p>
    <//>
  <//>`;
}

function renderRows({ timeline, times, flags }) {
  const flaggedStarts = new Set(flags.map((flag) => flag.start));
  const wordsByStart = new Map(times.map((time) => [time.start, time.words]));
  const days = timeline.events.map(describeDay);
  const dated = timeline.events.map(
    (event, index) =>
      html`<${EventRow}
        heading=${days[index] !== days[index - 1] && days[index]}
        start=${getClock(event.local ?? event.value)}
        end=${getClock(event.local_until ?? event.until)}
        bound=${event.bound}
        sentence=${event.sentence}
        isFlagged=${flaggedStarts.has(event.start)}
        notes=${[
          event.zone && `stated as ${event.words}`,
          event.rrule && `repeats ${wordsByStart.get(event.start)}`,
          event.probability < 0.995 && `probability ${event.probability.toFixed(2)}`,
          flaggedStarts.has(event.start) && "flagged",
        ]}
      />`,
  );
  const clocks = timeline.unplaced.filter((time) => time.kind === "clock" && time.probability > 0);
  const undated = clocks
    .toSorted((first, second) => first.value.localeCompare(second.value))
    .map(
      (time, index) =>
        html`<${EventRow}
          heading=${!index && "Without a date, as stated"}
          start=${time.value.slice(0, 5)}
          end=${time.until?.slice(0, 5)}
          bound=${time.bound}
          sentence=${`“${time.text}”`}
          isFlagged=${flaggedStarts.has(time.start)}
          notes=${[time.zone, flaggedStarts.has(time.start) && "flagged"]}
        />`,
    );
  return [...dated, ...undated];
}

export function Timeline({ result }) {
  const { body, zone, timeline } = result;
  const rows = useMemo(() => renderRows(result), [result]);
  const exporting = useAction(async () => {
    const { ics } = await callRoute("time/parse", { body: { ...body, zone, format: "ics" } });
    downloadFile("events.ics", ics);
  });
  if (!rows.length) return null;
  const omitted = timeline.unplaced.length
    ? `${formatCount(timeline.unplaced.length, "time")} without a valid date, and `
    : "";
  return html`<section class="card timeline" aria-label="Timeline">
    <div class="card-heading">
      <h2>Timeline <span class="hint">${zone ? `in ${zone}` : "in the zones that the text states"}</span></h2>
      ${timeline.events.length > 0 && html`<button onClick=${() => exporting.run()}>Download calendar</button>`}
    </div>
    <${Status} request=${exporting} />
    <div class="axis" aria-hidden="true">
      ${["0:00", "6:00", "12:00", "18:00", "24:00"].map((tick) => html`<span>${tick}</span>`)}
    </div>
    <${Grid} label="Events">${rows}<//>
    ${timeline.events.length > 0 && html`<p class="hint">The calendar (.ics) omits ${omitted}periods longer than a week.</p>`}
  </section>`;
}
