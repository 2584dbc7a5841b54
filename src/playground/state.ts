// All that the page remembers, and what each control does to it. No change here loses a manifest that the user wrote.
import * as v from 'valibot';
import { firstBy } from '../model/object/group-by.ts';
import { type Example, BLANK, EXAMPLES } from './examples.ts';
import { type Request, REQUEST } from './request.ts';
import { nextStep } from './steps.ts';

/** The work on one example, or on one link. Its cluster is the result of replaying `sent`. */
export const WORK = v.object({
  example: v.picklist(EXAMPLES.map(({ title }) => title)),
  sent: v.array(REQUEST),
  /** The requests that Redo sends again, the next one first. */
  undone: v.array(REQUEST),
  /** What the form holds. */
  draft: REQUEST,
});

export const STATE = v.pipe(
  v.object({
    /** One for each example, and then one for each link that was opened. */
    works: v.array(WORK),
    current: v.number(),
    /** The user's own requests that the page has replaced in the form, or dropped from Redo. */
    earlier: v.array(REQUEST),
  }),
  v.check(({ works, current }) => current in works),
);

export type Work = Readonly<v.InferOutput<typeof WORK>>;
export type State = Readonly<v.InferOutput<typeof STATE>>;

export const INITIAL: State = {
  works: EXAMPLES.map(({ title, steps }) => ({
    example: title,
    sent: [],
    undone: [],
    draft: steps[0]?.request ?? BLANK,
  })),
  current: 0,
  earlier: [],
};

const EXAMPLE_TEXTS = new Set(EXAMPLES.flatMap(({ steps }) => steps.map(({ request }) => request.manifest)));

export const workOf = ({ works, current }: State): Work => works[current] as Work;
export const exampleOf = ({ example }: Work): Example => EXAMPLES.find(({ title }) => title === example) as Example;

export function typed(state: State, draft: Request): State {
  return { ...state, works: state.works.with(state.current, { ...workOf(state), draft }) };
}

export function sent(state: State, request: Request): State {
  const work = workOf(state);
  return moved(setAside(state, work.undone), [...work.sent, { ...request }], [], request);
}

export function undone(state: State): State {
  const work = workOf(state);
  const last = work.sent.at(-1);
  return last ? moved(state, work.sent.slice(0, -1), [last, ...work.undone], last) : state;
}

export function redone(state: State): State {
  const work = workOf(state);
  const [next, ...rest] = work.undone;
  return next ? moved(state, [...work.sent, next], rest, next) : state;
}

export function restarted(state: State): State {
  const work = workOf(state);
  return moved(state, [], [...work.sent, ...work.undone], BLANK);
}

/** Puts a request in the form, and sets aside the one that was there. Force is for one request only. */
export function filled(state: State, request: Request): State {
  const { draft } = workOf(state);
  return typed(draft.manifest === request.manifest ? state : setAside(state, [draft]), { ...request, force: false });
}

/** A link's work is added beside the user's own. */
export function opened(state: State, work: Work): State {
  return { ...state, works: [...state.works, work], current: state.works.length };
}

/** Moves to another point in the history. The form gets the example's next step, or else `fallback`. */
function moved(state: State, requests: Request[], redoable: Request[], fallback: Request): State {
  const work = { ...workOf(state), sent: requests, undone: redoable };
  const works = state.works.with(state.current, work);
  return filled({ ...state, works }, nextStep(exampleOf(work), requests) ?? fallback);
}

function setAside(state: State, requests: readonly Request[]): State {
  const own = requests.filter(({ manifest }) => manifest.trim() && !EXAMPLE_TEXTS.has(manifest));
  return { ...state, earlier: firstBy([...state.earlier, ...own], ({ manifest }) => manifest) };
}
