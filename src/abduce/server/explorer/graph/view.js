// The graph view: the choice of a graph, and its tabs.
import { FileButton, Select } from "../components/fields.js";
import { Link, Panels } from "../components/navigation.js";
import { Status } from "../components/status.js";
import { callRoute } from "../lib/api.js";
import { removeSuffix } from "../lib/download.js";
import { formatCount, formatNumber, truncateText } from "../lib/format.js";
import { useAction, useRequest } from "../lib/requests.js";
import { navigate } from "../lib/router.js";
import { html, useEffect, useRef } from "../vendor/preact.js";
import { callWorkspace, uploadFiles } from "./api.js";
import { DataTab } from "./data.js";
import { DecisionsBar, DecisionsTab } from "./decisions.js";
import { useDecisions } from "./decision_store.js";
import { EntityTab } from "./entity.js";
import { QueryTab } from "./query.js";
import { ReviewTab } from "./review.js";
import { RulesTab } from "./rules.js";

const POLL_MILLISECONDS = 500;
const TABS = new Map([
  ["query", ["Ask", QueryTab]],
  ["entity", ["Browse", EntityTab]],
  ["complete", ["Missing", ReviewTab]],
  ["audit", ["Suspect", ReviewTab]],
  ["duplicates", ["Duplicates", ReviewTab]],
  ["rules", ["Rules", RulesTab]],
  ["decisions", ["Decisions", DecisionsTab]],
  ["data", ["Data", DataTab]],
]);

function Tabs({ request, params, workspace }) {
  const graph = request.data;
  const decisions = useDecisions(graph);
  const defaultTab = graph.is_served ? "query" : "entity";
  const tab = !graph.model ? "data" : TABS.has(params.tab) ? params.tab : defaultTab;
  const paramsByTab = useRef(new Map()).current.set(tab, { ...params, graph: graph.id, tab });
  const setGraph = (change) => request.setData((previous) => ({ ...previous, ...change(previous) }));
  const renderLink = ([name, [title]]) =>
    html`<${Link}
      view="graph"
      params=${paramsByTab.get(name) ?? { graph: graph.id, tab: name }}
      aria-current=${name === tab && "page"}
    >
      ${title}${name === "decisions" && decisions.byFact.size > 0 && html` <span class="badge">${formatNumber(decisions.byFact.size)}</span>`}
    <//>`;
  const [, Component] = TABS.get(tab);
  return html`${graph.model && html`<nav class="tabs" aria-label="Tasks">${[...TABS].map(renderLink)}</nav>`}
    <${Panels} active=${tab}>
      <${Component}
        graph=${graph}
        params=${paramsByTab.get(tab)}
        decisions=${decisions}
        setGraph=${setGraph}
        workspace=${workspace}
      />
    <//>
    ${graph.model && html`<${DecisionsBar} graph=${graph} decisions=${decisions} setGraph=${setGraph} />`}`;
}

function GraphPanel({ graphId, ...properties }) {
  const request = useRequest(graphId, (_, signal) => callWorkspace(graphId, "", { signal }));
  const { model, training } = request.data ?? {};
  useEffect(() => {
    if (training?.state !== "running" || request.isBusy) return;
    const timer = setTimeout(request.retry, request.error ? 10 * POLL_MILLISECONDS : POLL_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [training, request.isBusy]);
  const counts = model && [
    formatCount(model.facts, "fact"),
    formatCount(model.entities, "entity", "entities"),
    formatCount(model.relations.length, "relation"),
  ];
  return html`${counts && html`<p class="hint graph-summary">${counts.join(" · ")}</p>`}
    <${Status} request=${{ ...request, isBusy: request.isBusy && !request.data }} busyText="Loading the graph…" />
    ${request.data && html`<${Tabs} request=${request} ...${properties} />`}`;
}

export function GraphView({ params }) {
  const listing = useRequest({ shown: params.graph }, (_, signal) => callRoute("workspace/graphs", { signal }));
  const workspace = listing.data;
  const graphId = params.graph ?? workspace?.graphs[0].id;
  const creation = useAction(async (files) => {
    const { id } = await callRoute("workspace/graphs", {
      body: { name: truncateText(removeSuffix(files[0].name), 100) },
    });
    try {
      await uploadFiles(id, files, workspace.limits.file_bytes);
    } catch (error) {
      await callWorkspace(id, "", { method: "DELETE" });
      throw error;
    }
    navigate("graph", { graph: id, tab: "data" });
  });
  return html`<div class="graph-view">
    ${
      workspace &&
      html`<div class="toolbar">
        <${Select}
          name="graph"
          aria-label="Graph"
          options=${workspace.graphs.map(({ id, name }) => [id, name])}
          value=${graphId}
          onChange=${({ target }) => navigate("graph", { graph: target.value })}
        />
        <${FileButton} multiple onOpen=${creation.run}>Open your graph…<//>
      </div>`
    }
    <${Status}
      request=${listing.error || !workspace ? listing : creation}
      busyText=${workspace ? "Uploading…" : "Loading…"}
    />
    ${workspace && html`<${GraphPanel} key=${graphId} graphId=${graphId} params=${params} workspace=${{ ...workspace, refresh: listing.retry }} />`}
  </div>`;
}
