// The decisions on a graph's facts. Each stays in a queue in the browser until the server has stored it.
import { useRequest } from "../lib/requests.js";
import { loadValue, saveValue } from "../lib/storage.js";
import { useLayoutEffect, useMemo, useRef, useState } from "../vendor/preact.js";
import { callWorkspace } from "./api.js";

export const getFactKey = (fact) => JSON.stringify(fact);

/** Return the number of facts on which the model differs from the decisions. */
function countUnapplied(byFact, applied) {
  const appliedVerdicts = new Map(applied.map((entry) => [getFactKey(entry.slice(0, 3)), entry[3]]));
  const keys = new Set([...byFact.keys(), ...appliedVerdicts.keys()]);
  return [...keys].filter((key) => byFact.get(key)?.verdict !== appliedVerdicts.get(key)).length;
}

export function useDecisions(graph) {
  const queueKey = `decisions:${graph.id}`;
  const loadQueue = () => loadValue(queueKey) ?? [];
  const stored = useRequest({ version: graph.model?.version }, (_, signal) =>
    callWorkspace(graph.id, "/decisions", { signal }),
  );
  const [recent, setRecent] = useState(loadQueue); // the decisions that `stored` may lack
  const [sending, setSending] = useState({ unsavedCount: recent.length });
  const isSending = useRef(false);

  async function sendQueue() {
    if (isSending.current) return;
    isSending.current = true;
    let error;
    try {
      for (let decision; (decision = loadQueue()[0]);) {
        setSending({ unsavedCount: loadQueue().length });
        await callWorkspace(graph.id, "/decisions", { body: decision });
        const queue = loadQueue(); // Another tab may have sent it too.
        if (JSON.stringify(queue[0]) === JSON.stringify(decision))
          saveValue(queueKey, queue.length > 1 ? queue.slice(1) : null);
      }
    } catch (failure) {
      error = failure;
    }
    isSending.current = false;
    setSending({ unsavedCount: loadQueue().length, error });
  }

  /** `verdict` is "accepted", "rejected", or null to withdraw the decision on the fact of `item`. */
  function decide({ fact, labels, probability, evidence = [] }, verdict) {
    const decision = { fact, verdict, labels, probability, evidence: evidence.map(({ text }) => ({ text })) };
    saveValue(queueKey, [...loadQueue().filter((entry) => getFactKey(entry.fact) !== getFactKey(fact)), decision]);
    setRecent((previous) => [...previous, decision]);
    sendQueue();
  }

  useLayoutEffect(() => {
    sendQueue();
    addEventListener("online", sendQueue);
    return () => removeEventListener("online", sendQueue);
  }, []);
  const byFact = useMemo(() => {
    const latest = new Map(
      [...(stored.data?.decisions ?? []), ...recent].map((decision) => [getFactKey(decision.fact), decision]),
    );
    return new Map([...latest].filter(([, decision]) => decision.verdict));
  }, [stored.data, recent]);
  const unappliedCount = useMemo(() => (stored.data ? countUnapplied(byFact, stored.data.applied) : 0), [byFact]);
  return { byFact, decide, unappliedCount, stored, sending: { ...sending, retry: sendQueue } };
}
