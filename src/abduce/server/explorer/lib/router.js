// The address is #/VIEW?PARAMS, and its parameters are the submitted query. A browser sends no fragment to a server.
import { useLayoutEffect, useState } from "../vendor/preact.js";
import { loadValue, saveValue } from "./storage.js";

const MAX_LINKED_CHARACTERS = 20_000; // A longer value is kept in the history entry, and not in the address.

const isShort = (value) => value.length <= MAX_LINKED_CHARACTERS;
export const isShareable = (params) => Object.values(params).every(isShort);
export const getLatestParams = (view) => loadValue(`params:${view}`) ?? {};

export function formatLink(view, params) {
  const entries = Object.entries(params).map(([name, value]) =>
    isShort(value) ? [name, value] : [`${name}_length`, value.length],
  );
  return `#/${view}${entries.length ? `?${new URLSearchParams(entries)}` : ""}`;
}

/** Show `view` with `params`, whose values are strings. */
export function navigate(view, params) {
  const link = formatLink(view, params);
  const isCurrent = link === location.hash && JSON.stringify(params) === JSON.stringify(history.state);
  history[isCurrent ? "replaceState" : "pushState"](params, "", link);
  dispatchEvent(new Event("popstate"));
}

/** An address without parameters stands for the latest query of its view. */
function readRoute(views) {
  const [, name, query] = location.hash.match(/^#\/(\w+)\??(.*)$/) ?? [];
  const view = [name, loadValue("view"), views[0]].find((candidate) => views.includes(candidate));
  const params = query ? (history.state ?? Object.fromEntries(new URLSearchParams(query))) : getLatestParams(view);
  history.replaceState(params, "", formatLink(view, params));
  saveValue("view", view);
  saveValue(`params:${view}`, params);
  return { view, params };
}

export function useRoute(views) {
  const [route, setRoute] = useState(() => readRoute(views));
  useLayoutEffect(() => addEventListener("popstate", () => setRoute(readRoute(views))), []);
  return route;
}
