// A graph's files, its training, and its deletion.
import { FileButton } from "../components/fields.js";
import { Status } from "../components/status.js";
import { formatBytes } from "../lib/format.js";
import { useAction } from "../lib/requests.js";
import { navigate } from "../lib/router.js";
import { html, useState } from "../vendor/preact.js";
import { callWorkspace, uploadFiles } from "./api.js";
import { FileCard, isPreviewed } from "./file.js";
import { ModelSummary, Training } from "./training.js";

export function DataTab({ graph, setGraph, workspace }) {
  const [settingsByName, setSettingsByName] = useState(new Map()); // the changes that may not be stored yet
  const getSettings = (file) => settingsByName.get(file.name) ?? file;
  const changing = useAction(async (change) => {
    try {
      await change();
    } finally {
      const updated = await callWorkspace(graph.id, "");
      setGraph(() => updated);
      workspace.refresh();
    }
  });
  const deletion = useAction(async () => {
    await callWorkspace(graph.id, "", { method: "DELETE" });
    navigate("graph", { graph: workspace.graphs[0].id });
  });
  if (graph.is_served) {
    return html`<section class="card" aria-label="Model">
      <div class="card-heading"><h2>Model</h2></div>
      <p>
        The server was started with this graph. To train on your own tables or RDF files, choose “Open your graph…”.
      </p>
      <${ModelSummary} model=${graph.model} />
    </section>`;
  }
  const renderFile = (file) =>
    html`<${FileCard}
      key=${file.name}
      graph=${graph}
      file=${file}
      settings=${getSettings(file)}
      onChange=${(settings) => setSettingsByName((previous) => new Map(previous).set(file.name, settings))}
      onPreview=${(previewed) => setGraph(({ files }) => ({ files: files.map((entry) => (entry.name === file.name ? previewed : entry)) }))}
      onRemove=${() => changing.run(() => callWorkspace(graph.id, "/files", { method: "DELETE", query: { name: file.name } }))}
    />`;
  const { file_bytes: fileBytes, total_bytes: totalBytes } = workspace.limits;
  const usage = `The server holds ${formatBytes(workspace.used_bytes)} of ${formatBytes(totalBytes)}.`;
  const areFilesReadable = graph.files.every((file) => isPreviewed(file, getSettings(file)) && !file.preview.error);
  return html`<div class="columns data">
    <div>
      ${graph.files.map(renderFile)}
      <${Status} request=${changing} />
      <div class="actions">
        <${FileButton} multiple onOpen=${(files) => changing.run(() => uploadFiles(graph.id, files, fileBytes))}
          >Add files…<//
        >
        <span class="hint">Tables or RDF, up to ${formatBytes(fileBytes)} each. ${usage}</span>
      </div>
    </div>
    <div>
      <${Training}
        graph=${graph}
        setGraph=${setGraph}
        methods=${workspace.methods}
        areFilesReadable=${areFilesReadable}
      />
      <button
        class="danger"
        onClick=${() => confirm(`Delete “${graph.name}” with its files, model and decisions?`) && deletion.run()}
      >
        Delete this graph
      </button>
      <${Status} request=${deletion} />
    </div>
  </div>`;
}
