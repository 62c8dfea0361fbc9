// The page's frame: the navigation, the token form and the three views.
import { Link, Panels } from "./components/navigation.js";
import { GraphView } from "./graph/view.js";
import { saveToken } from "./lib/api.js";
import { getLatestParams, isShareable, useRoute } from "./lib/router.js";
import { PremisesView } from "./premises/view.js";
import { TimeView } from "./time/view.js";
import { html, render, useEffect, useLayoutEffect, useState } from "./vendor/preact.js";

const VIEWS = {
  premises: { title: "Premises", Component: PremisesView },
  graph: { title: "Graph", Component: GraphView },
  time: { title: "Time", Component: TimeView },
};

function useWindowEvent(type) {
  const [hasFired, setHasFired] = useState(false);
  useLayoutEffect(() => addEventListener(type, () => setHasFired(true)), []);
  return [hasFired, () => setHasFired(false)];
}

function TokenForm({ onSave }) {
  const submit = (event) => {
    event.preventDefault();
    saveToken(event.target.elements.token.value.trim());
    onSave();
  };
  return html`<form class="card token fields" onSubmit=${submit}>
    <label class="field wide">
      <span>This server needs its token, the value of ABDUCE_TOKEN</span>
      <input name="token" type="password" autocomplete="current-password" pattern="[ -ÿ]+" required />
    </label>
    <button class="primary">Continue</button>
  </form>`;
}

function CopyLinkButton({ params }) {
  const [message, setMessage] = useState(null);
  useEffect(() => setMessage(null), [params]);
  const copyLink = async () => {
    if (!isShareable(params)) return setMessage("Too long for a link");
    try {
      await navigator.clipboard.writeText(location.href);
      setMessage("Copied");
    } catch {
      setMessage("Copy the address bar"); // Browsers offer the clipboard only on loopback and over TLS.
    }
  };
  return html`<button class="quiet copy-link" aria-live="polite" onClick=${copyLink}>
    ${message ?? "Copy link"}
  </button>`;
}

function App() {
  const { view, params } = useRoute(Object.keys(VIEWS));
  const [needsToken, clearNeedsToken] = useWindowEvent("unauthorized");
  const [isStorageFull, clearStorageFull] = useWindowEvent("storagefull");
  const [tokenCount, setTokenCount] = useState(0);
  const { title, Component } = VIEWS[view];
  useEffect(() => void (document.title = `${title} · abduce`), [title]);
  const restartViews = () => {
    clearNeedsToken();
    setTokenCount(tokenCount + 1);
  };
  return html`
    <header>
      <h1><span aria-hidden="true">∵</span> abduce</h1>
      <nav aria-label="Reasoners">
        ${Object.entries(VIEWS).map(
          ([name, entry]) =>
            html`<${Link} view=${name} params=${getLatestParams(name)} aria-current=${name === view && "page"}>
              ${entry.title}
            <//>`,
        )}
      </nav>
      <${CopyLinkButton} params=${params} />
    </header>
    <main>
      ${needsToken && html`<${TokenForm} onSave=${restartViews} />`}
      ${
        isStorageFull &&
        html`<p class="notice" role="alert">
          <span
            >This browser has no room to keep your latest input. A reload would lose what you have not submitted.</span
          >
          <button onClick=${clearStorageFull}>Dismiss</button>
        </p>`
      }
      <${Panels} key=${tokenCount} active=${view}><${Component} params=${params} /><//>
    </main>
  `;
}

render(html`<${App} />`, document.querySelector("#app"));
