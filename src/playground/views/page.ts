// The fixed parts of index.html: the form, the controls above it, and what is brought into view.
import { EXAMPLES } from '../examples.ts';
import type { Method, Request } from '../request.ts';
import { type State, workOf } from '../state.ts';

function byId<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`the page has no #${id}`);
}

export const page = {
  example: byId('example', HTMLSelectElement),
  restart: byId('restart', HTMLButtonElement),
  undo: byId('undo', HTMLButtonElement),
  redo: byId('redo', HTMLButtonElement),
  share: byId('share', HTMLButtonElement),
  sharing: byId('sharing', HTMLFormElement),
  link: byId('link', HTMLInputElement),
  linkNote: byId('link-note', HTMLElement),
  linkError: byId('link-error', HTMLElement),
  copy: byId('copy', HTMLButtonElement),
  story: byId('story', HTMLElement),
  form: byId('form', HTMLFormElement),
  editor: byId('editor', HTMLElement),
  manager: byId('manager', HTMLInputElement),
  method: byId('method', HTMLSelectElement),
  force: byId('force', HTMLInputElement),
  send: byId('send', HTMLButtonElement),
  earlier: byId('earlier', HTMLSelectElement),
  error: byId('error', HTMLElement),
  unsaved: byId('unsaved', HTMLElement),
  outcome: byId('outcome', HTMLElement),
  live: byId('live', HTMLElement),
} as const;

/** The request that the form describes, with this text from the editor. */
export function readForm(manifest: string): Request {
  const method = page.method.value as Method;
  return { manifest, manager: page.manager.value, method, force: method === 'server-side' && page.force.checked };
}

export function drawControls(state: State): void {
  const { draft, sent, undone } = workOf(state);
  const titles = state.works.map(({ example }, index) =>
    index < EXAMPLES.length ? example : `Link ${index - EXAMPLES.length + 1}: ${example}`,
  );
  page.example.replaceChildren(...titles.map((title) => new Option(title)));
  page.example.selectedIndex = state.current;
  page.undo.disabled = !sent.length;
  page.redo.disabled = !undone.length;
  page.manager.value = draft.manager;
  page.method.value = draft.method;
  page.force.checked = !!draft.force;
  page.force.disabled = draft.method !== 'server-side';
  const earlier = state.earlier.map(
    (request, index) => new Option(`${index + 1}. ${describe(request)}`, String(index)),
  );
  page.earlier.replaceChildren(new Option('Bring back a manifest that you wrote…', ''), ...earlier.toReversed());
  page.earlier.hidden = !earlier.length;
}

/** A draft need not be valid YAML, so its kind and name are only looked for. */
function describe({ manifest, manager }: Request): string {
  const [kind, name] = [/\bkind"?: *"?(\w{1,63})/, /\bname"?: *"?([\w.-]{1,63})/].map(
    (pattern) => pattern.exec(manifest)?.[1],
  );
  return `${kind ? `${kind} ${name ?? ''}` : manifest.trim().slice(0, 30)}, as ${manager}`;
}

/** Scrolls as little as it takes to show an element below the step's text, which stays at the top of the window. */
export function reveal(target: HTMLElement): void {
  document.documentElement.style.scrollPaddingTop = `${page.story.offsetHeight + 8}px`;
  target.scrollIntoView({ block: 'nearest' });
}
