// How far a list of requests has followed an example.
import { equal } from '../model/object/value.ts';
import { count } from '../model/text/words.ts';
import type { Example } from './examples.ts';
import { type Request, manifestsOf } from './request.ts';

/** How many of the first requests are the example's steps. Comments and layout may differ. */
function stepsDone({ steps }: Example, sent: readonly Request[]): number {
  const essence = (one: Request) => [one.manager, one.method, ...manifestsOf(one).map(({ object }) => object)];
  const next = steps.findIndex(({ request }, index) => !sent[index] || !equal(essence(request), essence(sent[index])));
  return next < 0 ? steps.length : next;
}

/** The example's next request. Undefined after its last step, and once something else has been sent in place of one. */
export function nextStep(example: Example, sent: readonly Request[]): Request | undefined {
  return stepsDone(example, sent) === sent.length ? example.steps[sent.length]?.request : undefined;
}

/** What the page says about the example after these requests. */
export function storyOf(example: Example, sent: readonly Request[]): string {
  const { steps, ending } = example;
  const done = stepsDone(example, sent);
  const step = steps[done];
  if (!step) return ending;
  if (done === sent.length) return `Step ${done + 1} of ${steps.length}. ${step.text}${done ? '' : ' Press Send.'}`;
  const strayed = sent.length - done;
  return `You have left the example. Press Undo${strayed > 1 ? ` ${count(strayed, 'time')}` : ''} to return to its step ${done + 1}.`;
}
