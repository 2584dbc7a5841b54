// The manifest's editor: CodeMirror, with YAML, line numbers, and problems at their lines.
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { yaml } from '@codemirror/lang-yaml';
import { syntaxHighlighting } from '@codemirror/language';
import { lintGutter, setDiagnostics } from '@codemirror/lint';
import { type Line, Transaction } from '@codemirror/state';
import { EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';
import type { Problem } from './problems.ts';

export interface Editor {
  readonly text: () => string;
  readonly setText: (text: string) => void;
  /** Replaces the marks, and scrolls the editor to the first. */
  readonly mark: (problems: readonly Problem[]) => void;
  readonly goTo: (line: number) => void;
}

interface Listeners {
  /** Called for the user's edits, and not for `setText`. */
  readonly onEdit: () => void;
  readonly onSend: () => void;
}

export function createEditor(parent: HTMLElement, { onEdit, onSend }: Listeners): Editor {
  const send = (): boolean => {
    onSend();
    return true;
  };
  const view = new EditorView({
    parent,
    extensions: [
      lineNumbers(),
      lintGutter(),
      history(),
      yaml(),
      syntaxHighlighting(classHighlighter),
      placeholder('Paste a manifest here'),
      // Tab is left unbound, so that the keyboard can leave the editor.
      keymap.of([{ key: 'Mod-Enter', run: send }, ...defaultKeymap, ...historyKeymap]),
      EditorView.contentAttributes.of({ 'aria-label': 'Manifest' }),
      EditorView.updateListener.of(({ transactions }) => {
        if (transactions.some((one) => one.docChanged && !one.annotation(Transaction.remote))) onEdit();
      }),
    ],
  });
  const text = (): string => view.state.doc.toString();
  const lineAt = (number: number): Line => view.state.doc.line(Math.min(Math.max(number, 1), view.state.doc.lines));
  return {
    text,
    setText(insert) {
      if (insert === text()) return;
      view.dispatch({
        changes: { from: 0, to: view.state.doc.length, insert },
        annotations: Transaction.remote.of(true),
      });
      view.scrollDOM.scrollTo(0, 0);
    },
    mark(problems) {
      const diagnostics = problems.map(({ line, message }) => {
        const { from, to, text: written } = lineAt(line);
        return { from: from + Math.max(written.search(/\S/), 0), to, severity: 'error' as const, message };
      });
      view.dispatch(setDiagnostics(view.state, diagnostics));
      // The editor's own scrollIntoView would scroll the page too, away from the message.
      const { scrollDOM } = view;
      if (diagnostics[0]) scrollDOM.scrollTo(0, view.lineBlockAt(diagnostics[0].from).top - scrollDOM.clientHeight / 2);
    },
    goTo(line) {
      view.dispatch({
        selection: { anchor: lineAt(line).to },
        effects: EditorView.scrollIntoView(lineAt(line).from, { y: 'center' }),
      });
      view.focus();
    },
  };
}
