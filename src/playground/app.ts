// The playground's entry: it connects each control to a change of the state, and draws the result.
import { FieldwiseError, describeSource } from '../model/errors/errors.ts';
import type { Way } from '../workflows/plan/result.ts';
import { ownership, replay } from './cluster.ts';
import { createEditor } from './editor.ts';
import { fragmentOf, workIn } from './link.ts';
import { problemsOf } from './problems.ts';
import { type State, exampleOf, filled, opened, redone, restarted, sent, typed, undone, workOf } from './state.ts';
import { storyOf } from './steps.ts';
import { loadState, saveState } from './storage.ts';
import { element } from './views/elements.ts';
import { liveView } from './views/live.ts';
import { outcomeView } from './views/outcome.ts';
import { drawControls, page, readForm, reveal } from './views/page.ts';
import { takeWay } from './ways-out.ts';

let state = loadState();
/** Tasks run one after another, so that each sees the state that the last one left. */
let queue = Promise.resolve();

const editor = createEditor(page.editor, { onEdit, onSend: () => page.send.click() });

function remember(next: State): void {
  state = next;
  page.unsaved.hidden = saveState(state);
  const { sent: requests, draft } = workOf(state);
  page.outcome.classList.toggle('edited', requests.at(-1)?.manifest !== draft.manifest);
  // The link that was shown is for an older state.
  page.link.value = page.linkNote.textContent = page.linkError.textContent = '';
}

function onEdit(): void {
  remember(typed(state, readForm(editor.text())));
  page.force.disabled = page.method.value !== 'server-side';
}

/** Makes `next` the state, and draws it. If one of its requests cannot be sent, this throws and changes nothing. */
async function show(next: State): Promise<void> {
  const work = workOf(next);
  const cluster = await replay(work.sent);
  const live = liveView(await ownership(cluster));
  const { last } = cluster;
  const problems = last ? problemsOf(last) : [];
  remember(next);
  drawControls(next);
  editor.setText(work.draft.manifest);
  editor.mark(last?.request.manifest === work.draft.manifest ? problems.flat() : []);
  page.story.textContent = storyOf(exampleOf(work), work.sent);
  page.error.textContent = '';
  page.live.replaceChildren(...live);
  page.outcome.replaceChildren(
    ...(last
      ? outcomeView(last, problems, { goTo: editor.goTo, takeWay: (way) => run(() => sendWay(way)) })
      : [element('p', 'faint', 'Nothing has been sent yet.')]),
  );
}

async function sendWay(way: Way): Promise<void> {
  const work = workOf(state);
  await show(sent(state, await takeWay(way, work.draft, await replay(work.sent))));
  // The button that was pressed has gone.
  page.send.focus({ preventScroll: true });
  reveal(page.outcome);
}

async function openLink(link: string): Promise<void> {
  await show(opened(state, await workIn(link)));
  page.sharing.hidden = true;
}

async function openAddress(): Promise<void> {
  const { hash, pathname } = location;
  if (!hash) return;
  // With the fragment left in the address, a reload would open the link again, in place of the work done since.
  history.replaceState(null, '', pathname);
  await openLink(hash);
}

async function copyLink(): Promise<void> {
  page.link.value = new URL(await fragmentOf(workOf(state)), location.href).href;
  page.link.select();
  page.linkError.textContent = '';
  page.linkNote.textContent = await navigator.clipboard.writeText(page.link.value).then(
    () => 'Copied.',
    () => 'The browser did not allow copying. Copy the link from the box.',
  );
}

function run(task: () => Promise<void> | void, alert = page.error): void {
  queue = queue.then(task).catch((error: unknown) => showError(error, alert));
}

function showError(error: unknown, alert: HTMLElement): void {
  if (error instanceof FieldwiseError) {
    const { source, hint } = error;
    const message = source ? error.message.replace(describeSource(source), `Line ${source.line}`) : error.message;
    const lead = alert === page.error ? 'Nothing was sent.' : 'The link cannot be used.';
    alert.textContent = `${lead} ${message.replace(/^./, (first) => first.toUpperCase())}. ${hint ?? ''}`;
    if (alert === page.error) editor.mark(source ? [{ line: source.line, message }] : []);
  } else {
    alert.textContent = `This is a bug in fieldwise: ${String(error)}`;
    reportError(error);
  }
  reveal(alert);
}

function on(target: EventTarget, type: string, task: () => Promise<void> | void, alert?: HTMLElement): void {
  target.addEventListener(type, (event) => {
    event.preventDefault();
    run(task, alert);
  });
}

for (const control of [page.manager, page.method, page.force]) control.addEventListener('input', onEdit);
on(page.form, 'submit', async () => {
  await show(sent(state, workOf(state).draft));
  reveal(page.outcome);
});
on(page.example, 'change', () => show({ ...state, current: page.example.selectedIndex }));
on(page.restart, 'click', () => show(restarted(state)));
for (const [control, change] of [
  [page.undo, undone],
  [page.redo, redone],
] as const)
  on(control, 'click', async () => {
    await show(change(state));
    // A disabled button cannot hold the keyboard's focus.
    if (control.disabled) page.send.focus({ preventScroll: true });
  });
on(page.earlier, 'change', async () => {
  const request = state.earlier[parseInt(page.earlier.value)];
  if (request) await show(filled(state, request));
});
on(page.share, 'click', () => void (page.sharing.hidden = !page.sharing.hidden));
on(page.copy, 'click', copyLink, page.linkError);
on(page.sharing, 'submit', () => openLink(page.link.value.trim()), page.linkError);
on(window, 'hashchange', openAddress, page.linkError);

run(() => show(state));
run(openAddress, page.linkError);
