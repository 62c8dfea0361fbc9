// The problem's editor, which is CodeMirror with colours for TPTP and SMT-LIB.
import * as codemirror from "../vendor/codemirror.js";
import { html, useLayoutEffect, useRef } from "../vendor/preact.js";

const { EditorView } = codemirror;
const TOKEN_PATTERNS = [
  ["comment", /[%;].*/],
  ["string", /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"/],
  [
    "keyword",
    /(?:fof|cnf|tff|tcf|thf|include|assert|check-sat|forall|exists|let|push|pop|(?:declare|define|set)-[\w-]+)\b/,
  ],
  [
    "atom",
    /(?:conjecture|negated_conjecture|question|axiom|hypothesis|definition|lemma|theorem|type)(?=\s*,)|[$:][a-z]\w*/,
  ],
  ["typeName", /[A-Z]\w*/],
  ["number", /\d[\d./]*/],
  [null, /\w+|./],
];

const language = codemirror.StreamLanguage.define({
  token: (stream) => (TOKEN_PATTERNS.find(([, pattern]) => stream.match(pattern)) ?? [void stream.next()])[0],
});

/** `handle.current.goToLine(line, column)` moves the cursor; both count from 1. */
export function Editor({ value, onInput, handle }) {
  const parent = useRef();
  const state = useRef({ text: value }).current;
  state.onInput = onInput;
  useLayoutEffect(() => {
    const reportEdit = (update) => {
      if (update.docChanged && !state.isReplacing) state.onInput((state.text = update.state.doc.toString()));
    };
    const extensions = [
      codemirror.lineNumbers(),
      codemirror.highlightActiveLine(),
      codemirror.highlightActiveLineGutter(),
      codemirror.highlightSelectionMatches(),
      codemirror.history(),
      codemirror.bracketMatching(),
      codemirror.keymap.of([...codemirror.defaultKeymap, ...codemirror.historyKeymap, ...codemirror.searchKeymap]),
      codemirror.syntaxHighlighting(codemirror.classHighlighter),
      language,
      EditorView.lineWrapping,
      EditorView.cspNonce.of(document.querySelector("script[nonce]").nonce),
      EditorView.contentAttributes.of({ "aria-label": "Problem in TPTP or SMT-LIB", tabindex: "0" }),
      EditorView.updateListener.of(reportEdit),
    ];
    const view = (state.view = new EditorView({ doc: value, extensions, parent: parent.current }));
    handle.current = {
      goToLine(number, column = 1) {
        const line = view.state.doc.line(Math.min(number, view.state.doc.lines));
        const anchor = Math.min(line.from + column - 1, line.to);
        view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
        view.focus();
      },
    };
    return () => view.destroy();
  }, []);
  useLayoutEffect(() => {
    if (value === state.text) return;
    Object.assign(state, { text: value, isReplacing: true });
    state.view.dispatch({
      changes: { from: 0, to: state.view.state.doc.length, insert: value },
      selection: { anchor: 0 },
    });
    state.isReplacing = false;
  }, [value]);
  return html`<div class="editor" ref=${parent}></div>`;
}
