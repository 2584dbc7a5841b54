// Holds one object of a JSON plan against the real server's answer.
import { isMap } from '../../src/model/object/value.ts';
import { type Disagreement, comparable, firstDifference } from '../support/compare.ts';
import type { Reply } from '../support/control-plane.ts';

export interface Expected {
  readonly action: 'create' | 'update' | 'unchanged' | 'conflict' | 'invalid';
  readonly result?: any;
  readonly conflicts?: readonly { readonly field: string; readonly manager: string }[];
  readonly message?: string;
  /** The server refused a value, such as a port out of range. The model has only the common checks of that sort. */
  readonly isValueCheck?: boolean;
}

/** A stored object less what no apply decides: its identity, times, status and fresh allocations. */
export function decided(stored: any, manifest: any, live?: any): any {
  // A plan does not know when it will be applied, so its new entries have no time.
  const managedFields = stored.metadata.managedFields?.map((entry: any) => ({ ...entry, time: 'any' }));
  const timed = { ...stored, metadata: { ...stored.metadata, managedFields } };
  const { status: _status, ...object } = comparable(timed, live, JSON.stringify([manifest, live]));
  for (const key of ['uid', 'creationTimestamp', 'generation']) delete object.metadata[key];
  return object;
}

export function withoutOwners(object: any): any {
  const { managedFields: _entries, ...metadata } = object.metadata;
  return { ...object, metadata };
}

const STRUCTURAL =
  /failed to create typed patch object|field is immutable|updates to statefulset spec|cannot change roleRef/;

/** What a plan must say of a write that got this reply. Undefined for a failure that is no verdict on the object. */
export function expectedOf({ ok, code, body }: Reply, live?: any): Expected | undefined {
  if (ok) return accepted(body, live);
  const causes: any[] = body.details?.causes ?? [];
  if (code === 409 && causes.length && causes.every(({ reason }) => reason === 'FieldManagerConflict')) {
    const conflicts = causes.map(({ field, message }) => ({ field, manager: /"(.*?)"/.exec(message)![1]! }));
    return { action: 'conflict', conflicts };
  }
  const message = String(body.message ?? body);
  if (STRUCTURAL.test(message)) return { action: 'invalid', message };
  return code === 422 ? { action: 'invalid', message, isValueCheck: true } : undefined;
}

export function accepted(result: any, live?: any): Expected {
  if (!live) return { action: 'create', result };
  const [before, after] = [live, result].map((object) => withoutOwners(decided(object, object, object)));
  return { action: firstDifference(before, after) ? 'update' : 'unchanged', result };
}

/** Where a planned object disagrees with the server: in its action, conflicts, result, or list of changes. */
export function judgePlan(expected: Expected, planned: any, manifest: any, live?: any): Disagreement | undefined {
  if (!planned) return { where: '(no answer)' };
  const wrongAction =
    planned.action === expected.action ? undefined : { where: `(action ${expected.action}, not ${planned.action})` };
  if (!expected.result) {
    const listed = ({ conflicts = [] }: Expected) =>
      [...new Set(conflicts.map(({ manager, field }) => `${manager} ${field}`))].sort();
    if (wrongAction || expected.action !== 'conflict') return wrongAction;
    return firstDifference(listed(expected), listed(planned), '(conflicts)');
  }
  if (!planned.result) return wrongAction ?? { where: '(no result)' };
  const [stored, predicted] = [expected.result, planned.result].map((object) => decided(object, manifest, live));
  const fault = firstDifference(stored, predicted) ?? wrongAction;
  return fault ?? (live && judgeChanges(decided(live, manifest, live), stored, planned));
}

const BOOKKEEPING = [
  ['metadata', 'managedFields'],
  ['metadata', 'annotations', 'kubectl.kubernetes.io/last-applied-configuration'],
];

/** Where `changes` or `restartsPods` does not describe the step from one stored object to the next. */
function judgeChanges(before: any, after: any, { action, changes = [], restartsPods }: any): Disagreement | undefined {
  if (action === 'unchanged' && changes.length) return { where: '(changes on an unchanged object)' };
  const paths: any[][] = changes.map(({ path = [] }: any) => path);
  const vague = paths.find(
    ([first, second]) => first === undefined || (second === undefined && isMap(before[first]) && isMap(after[first])),
  );
  if (vague) return { where: `(a change names all of /${vague.join()})` };
  const unlisted = (object: any) => withoutEmpty([...BOOKKEEPING, ...paths].reduce(without, object));
  const missed = firstDifference(unlisted(after), unlisted(before), '(not in changes) ');
  if (missed) return missed;
  if (![before, after].every(({ kind, spec }) => kind === 'Deployment' && !spec.paused && spec.replicas > 0)) return;
  const rolls = Boolean(firstDifference(before.spec.template, after.spec.template));
  return rolls === Boolean(restartsPods) ? undefined : { where: `(restartsPods is not ${rolls})` };
}

/** The value without what a path names. A step that cannot be followed takes away the whole list or map. */
function without(value: any, [step, ...rest]: any[]): any {
  if (typeof step === 'string' && isMap(value)) return { ...value, [step]: without(value[step], rest) };
  if (!isMap(step) || !Array.isArray(value) || !value.every(isMap)) return undefined;
  return value.flatMap((item: any) => {
    if (!Object.entries(step).every(([key, part]) => item[key] === part)) return [item];
    return rest.length ? [{ ...without(item, rest), ...step }] : [];
  });
}

function withoutEmpty(value: any): any {
  if (value === null || typeof value !== 'object') return value ?? undefined;
  const entries = Object.entries(value)
    .map(([key, child]) => [key, withoutEmpty(child)])
    .filter(([, child]) => child !== undefined);
  if (!entries.length) return undefined;
  return Array.isArray(value) ? entries.map(([, child]) => child) : Object.fromEntries(entries);
}
