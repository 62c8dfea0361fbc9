// The state of calls to the server. A failed or cancelled call leaves the previous result in place.
import { useLayoutEffect, useRef, useState } from "../vendor/preact.js";

let callCount = 0;

/**
 * Call `load(input, signal)` whenever `input`, which is JSON data, changes to anything but null.
 * The result has `data` with the `input` that produced it, and `order`, which is greater for a later call.
 */
export function useRequest(input, load) {
  const [attempt, setAttempt] = useState(0);
  const [state, setState] = useState({});
  const controller = useRef();
  const key = input === null ? null : `${attempt} ${JSON.stringify(input)}`;
  const settle = (changes) =>
    setState((previous) => ({ ...previous, key, error: null, isCancelled: false, ...changes }));
  useLayoutEffect(() => {
    if (key === null) return;
    const [current, order] = [(controller.current = new AbortController()), ++callCount];
    setState((previous) => ({ ...previous, key: null }));
    load(input, current.signal).then(
      (data) => current.signal.aborted || settle({ data, input, order }),
      (error) => current.signal.aborted || settle({ error }),
    );
    return () => current.abort();
  }, [key]);
  const isSettled = key !== null && state.key === key;
  return {
    ...state,
    isBusy: key !== null && !isSettled,
    error: isSettled ? state.error : null,
    isCancelled: isSettled && state.isCancelled,
    retry: () => setAttempt((count) => count + 1),
    cancel() {
      controller.current?.abort(); // The server cancels a proof when its client disconnects.
      settle({ isCancelled: true });
    },
    setData: (change) => setState((previous) => ({ ...previous, data: change(previous.data) })),
  };
}

/** The same state for a call that the user starts with `run`. */
export function useAction(action) {
  const [state, setState] = useState({});
  const run = async (...parameters) => {
    setState({ isBusy: true });
    try {
      setState({ data: await action(...parameters) });
    } catch (error) {
      setState({ error, parameters });
    }
  };
  return { ...state, run, retry: () => run(...state.parameters), reset: () => setState({}) };
}
