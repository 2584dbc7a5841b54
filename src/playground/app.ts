// The playground's page: it reads the form, makes a move, and draws the state.
import { FieldwiseError } from '../model/errors/errors.ts';
import { itemMarkup, lineMarkup, ownersIn } from '../report/formats/html/items.ts';
import { STYLE } from '../report/formats/html/style.ts';
import { digestBlame } from '../report/kinds/blame.ts';
import { digestPlan } from '../report/kinds/plan.ts';
import type { Digest } from '../report/parts/digest.ts';
import { WAYS } from '../workflows/plan/result.ts';
import { type Lesson, LESSONS, stepAfter } from './lessons.ts';
import { type Method, type Move, type State, openWays, ownership, play, wayOut } from './session.ts';

/** A point to which Undo can return. */
interface Moment {
  readonly state: State;
  /** How many of the lesson's steps are done. Undefined once the user has sent something else in place of one. */
  readonly step?: number;
  readonly move?: Move;
}

function element<T extends HTMLElement>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`the page has no #${id}`);
}

const part = (id: string): HTMLElement => element(id, HTMLElement);
const lessons = element('lesson', HTMLSelectElement);
const manifest = element('manifest', HTMLTextAreaElement);
const manager = element('manager', HTMLInputElement);
const method = element('method', HTMLSelectElement);
const force = element('force', HTMLInputElement);

const OFF_SCRIPT = 'You have left the example, and the form is yours. Undo, or start again, to return to it.';

let history: readonly Moment[] = [];
/** In the order of first appearance, so that each keeps its colour. */
const managers = new Set<string>();

const lesson = (): Lesson => LESSONS[lessons.selectedIndex] as Lesson;
const present = (): Moment => history.at(-1) ?? { state: { objects: [] }, step: 0 };

function fillForm(move: Move | undefined): void {
  if (!move) return;
  [manifest.value, manager.value, method.value, force.checked] = [
    move.manifest,
    move.manager,
    move.method,
    !!move.force,
  ];
  force.disabled = move.method !== 'server-side';
}

async function draw(): Promise<void> {
  const { state, step } = present();
  const blamed = await ownership(state);
  const outcome = state.outcome && digestPlan(state.outcome);
  const live = blamed && digestBlame(blamed, { by: 'line', now: Date.now() });
  for (const name of ownersIn([live, outcome].flatMap((digest) => digest?.items ?? []))) managers.add(name);

  part('story').textContent = step === undefined ? OFF_SCRIPT : storyAt(step);
  part('error').textContent = '';
  const open = openWays(state);
  part('ways').hidden = !open.length;
  for (const way of WAYS) part(`${way}-it`).hidden = !open.includes(way);
  element('undo', HTMLButtonElement).disabled = !history.length;
  // The markup escapes every value that goes into it.
  part('outcome').innerHTML = outcome ? markupOf(outcome) : '<p class="faint">Nothing has been sent yet.</p>';
  part('live').innerHTML = live ? markupOf(live) : '<p class="faint">The cluster is empty.</p>';
}

function storyAt(step: number): string {
  const { steps, moral } = lesson();
  return steps[step] ? `Step ${step + 1} of ${steps.length}. ${steps[step].text}` : moral;
}

function markupOf({ items, notes }: Digest): string {
  const owners = [...managers];
  const parts = [
    ...items.map((item) => itemMarkup(item, owners, 'open')),
    ...notes.map((note) => lineMarkup(note, owners)),
  ];
  return parts.map(({ text }) => text).join('');
}

async function make(move: Move): Promise<void> {
  const { state, step } = present();
  if (!move.manifest.trim()) throw new FieldwiseError('NO_OBJECTS', 'the manifest is empty');
  const next = step === undefined ? undefined : stepAfter(lesson(), step, move);
  history = [...history, { state: await play(state, move), step: next, move }];
  fillForm((next !== undefined && lesson().steps[next]) || move);
  await draw();
  // In a narrow window the answer stands below the form.
  part('outcome').scrollIntoView({ block: 'nearest' });
}

async function restart(): Promise<void> {
  history = [];
  managers.clear();
  fillForm(lesson().steps[0]);
  await draw();
}

function on(id: string, type: string, task: () => Promise<void> | void): void {
  part(id).addEventListener(type, (event) => {
    event.preventDefault();
    Promise.resolve()
      .then(task)
      .catch((error: unknown) => {
        if (!(error instanceof FieldwiseError)) throw error;
        part('error').textContent = [error.message, error.hint].filter(Boolean).join('\n');
      });
  });
}

on('form', 'submit', () =>
  make({ manifest: manifest.value, manager: manager.value, method: method.value as Method, force: force.checked }),
);
on('method', 'change', () => void (force.disabled = method.value !== 'server-side'));
on('lesson', 'change', restart);
on('restart', 'click', restart);
on('undo', 'click', async () => {
  fillForm(present().move);
  history = history.slice(0, -1);
  await draw();
  // A button that is disabled can no longer hold the keyboard's place.
  if (!history.length) part('send').focus();
});
manifest.addEventListener('keydown', ({ key, ctrlKey, metaKey }) => {
  if (key === 'Enter' && (ctrlKey || metaKey)) part('send').click();
});
for (const way of WAYS) {
  on(`${way}-it`, 'click', async () => {
    const { move, state } = present();
    if (move) await make(await wayOut(way, move, state));
    part('send').focus();
  });
}

document.head.prepend(Object.assign(document.createElement('style'), { textContent: STYLE }));
lessons.append(...LESSONS.map(({ title }) => new Option(title)));
await restart();
