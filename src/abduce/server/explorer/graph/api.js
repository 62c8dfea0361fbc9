// The calls about one graph of the workspace.
import { ApiError, callRoute } from "../lib/api.js";
import { formatBytes } from "../lib/format.js";
import { useRequest } from "../lib/requests.js";

export const callWorkspace = (graphId, path, options) =>
  callRoute(`workspace/graphs/${encodeURIComponent(graphId)}${path}`, options);

export const callGraph = (graph, command, body, signal) =>
  callRoute(`graph/${command}`, { body: { ...body, graph: graph.id }, signal });

/** Call `command` with `body`, unless that is null, and again when the graph gets another model. */
export const useGraphRequest = (graph, command, body) =>
  useRequest(body && { body, version: graph.model.version }, (_, signal) => callGraph(graph, command, body, signal));

export async function uploadFiles(graphId, files, maxBytes) {
  // A browser reports the server's early refusal of a large body as a lost connection.
  const oversized = files.find((file) => file.size > maxBytes);
  if (oversized) {
    const remedy = "Compress it with gzip, split it, or raise the server's --max-bytes.";
    throw new ApiError(`The file ${oversized.name} exceeds the limit of ${formatBytes(maxBytes)}. ${remedy}`, 413);
  }
  for (const file of files)
    await callWorkspace(graphId, "/files", { method: "PUT", query: { name: file.name }, body: file });
}
