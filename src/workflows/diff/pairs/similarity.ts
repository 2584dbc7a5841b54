// Scores how similar two objects of one kind are, by their names and their content.
import type { Path } from '../../../model/fields/path.ts';
import { type Json, isList, isMap, mapAt, omit, stringAt } from '../../../model/object/value.ts';
import { isPackaging } from '../changes/filter.ts';
import type { Subject } from './pair.ts';

/** The features of an object, each with a weight for how distinctive it is. */
interface Traits {
  readonly weights: ReadonlyMap<string, number>;
  readonly total: number;
}

export interface Profile {
  readonly subject: Subject;
  /** The words of its name, in order. */
  readonly parts: readonly string[];
  readonly words: Traits;
  readonly content: Traits;
  /** Whether it has almost no content besides its labels and annotations, like a ServiceAccount. */
  readonly bare: boolean;
  /** The images that it runs, without registry and tag. */
  readonly programs: ReadonlySet<string>;
  /** The applications that its labels, or a Service's selector, say it belongs to. */
  readonly applications: readonly string[];
}

/** Enough to tell objects apart, and a bound on the cost of comparing two. */
const MAX_TRAITS = 300;
/** The hash suffix that Kustomize and similar tools add to a name. */
const HASH = /^(?:[24-9bcdfghkmt]{10}|(?=.*\d[a-z])[a-z\d]{6,})$/;
const APPLICATION_LABELS = ['app.kubernetes.io/name', 'app', 'k8s-app'];
const WEIGHT = { program: 4, text: 1, key: 0.5, number: 0.3 };

export function profileOf(subject: Subject): Profile {
  const content = new Map<string, number>();
  const programs = new Set<string>();
  const note = (trait: string, weight: number): unknown => content.size < MAX_TRAITS && content.set(trait, weight);
  const visit = (value: Json, path: Path, key: string): void => {
    if (isList(value)) for (const item of value) visit(item, path, key);
    else if (isMap(value)) {
      for (const [name, child] of Object.entries(value)) {
        const here = [...path.slice(-2), name];
        if (/data$/i.test(key) && key !== 'metadata') note(`:${name}`, WEIGHT.key);
        if (!isPackaging(here)) visit(child, here, name);
      }
    } else if (typeof value !== 'string') note(`${key}=${value}`, WEIGHT.number);
    else if (value.includes('\n'))
      for (const line of value.split('\n', MAX_TRAITS)) note(`|${line.trim()}`, WEIGHT.number);
    else {
      note(`${key}=${value}`, WEIGHT.text);
      if (key === 'image') programs.add(programOf(value));
    }
  };
  const { labels = null, annotations = null } = mapAt(subject.object, 'metadata');
  visit(omit(subject.object, 'apiVersion', 'kind', 'metadata', 'status'), [], '');
  const bare = toTraits(content).total < WEIGHT.text;
  if (labels) visit(labels, ['metadata', 'labels'], '');
  if (annotations) visit(annotations, ['metadata', 'annotations'], '');
  for (const program of programs) content.set(`@${program}`, WEIGHT.program);
  const parts = subject.identity.name.split(/[-.:_]+/);
  const words = new Map(parts.map((word) => [word, 1]));
  const applications = [labels, mapAt(subject.object, 'spec', 'selector')].flatMap((map) =>
    APPLICATION_LABELS.flatMap((key) => stringAt(map, key) || []),
  );
  return { subject, parts, words: toTraits(words), content: toTraits(content), bare, programs, applications };
}

/**
 * Returns a function that lowers each trait's weight by how many of these profiles have it. A trait that most objects
 * of a kind share, such as a release's name or labels, is weak evidence of a rename.
 */
export function rarityWeigher(all: readonly Profile[]): (profile: Profile) => Profile {
  const frequency = new Map<string, number>();
  for (const { words, content } of all)
    for (const { weights } of [words, content])
      for (const trait of weights.keys()) frequency.set(trait, (frequency.get(trait) ?? 0) + 1);
  const discounted = ({ weights }: Traits): Traits => {
    const lower = new Map<string, number>();
    weights.forEach((weight, trait) => lower.set(trait, weight / Math.max(1, Math.log2(frequency.get(trait) ?? 1))));
    return toTraits(lower);
  };
  return (profile) => ({ ...profile, words: discounted(profile.words), content: discounted(profile.content) });
}

function toTraits(weights: ReadonlyMap<string, number>): Traits {
  return { weights, total: [...weights.values()].reduce((sum, weight) => sum + weight, 0) };
}

/** An image without its registry and tag. */
export function programOf(image: string): string {
  return image.slice(image.lastIndexOf('/') + 1).split(/[:@]/)[0] ?? '';
}

/** The evidence that two objects are the same one, renamed. */
export interface Likeness {
  readonly score: number;
  /** If false, the pair counts as a rename only if a sure rename has the same `prefixes`. */
  readonly sure: boolean;
  /** The two names without their common suffix, joined by a space. */
  readonly prefixes: string | undefined;
}

/** Undefined for two objects that seem unrelated. */
export function likeness(left: Profile, right: Profile): Likeness | undefined {
  const name = sharedPart(left.words, right.words);
  const content = sharedPart(left.content, right.content);
  const [old, now] = [left.parts, right.parts];
  const shorter = Math.min(old.length, now.length);
  const [start, end] = [commonRun(old, now), commonRun(old.toReversed(), now.toReversed())];
  const bare = left.bare && right.bare;
  const otherProgram = disagree([...left.programs], [...right.programs], (one, other) => one === other);
  // Many applications have a `controller` or a `frontend`, so images are compared where there are any, else labels.
  const unrelated = left.programs.size ? otherProgram : disagree(left.applications, right.applications, isWithin);

  const needed = Math.min(
    // Charts and overlays rename by adding a prefix. A suffix more often names another object, as in `grafana-test`.
    end === shorter ? (unrelated ? 0.4 : bare ? 0 : 0.15) : Infinity,
    start === shorter && !otherProgram ? (left.content.total + right.content.total ? 0.5 : 0) : Infinity,
    start > 0 && [old, now].every((parts) => start === parts.length - Number(HASH.test(parts.at(-1) ?? '')))
      ? 0
      : Infinity,
    otherProgram || (bare && !name) ? Infinity : (bare ? 1 : 0.9) - 0.35 * name,
  );
  const sure = content >= needed - 1e-9;
  const prefixes = end ? [old, now].map((parts) => parts.slice(0, -end).join('-')).join(' ') : undefined;
  return sure || prefixes ? { score: name + content + Number(end === shorter) / 4, sure, prefixes } : undefined;
}

/** Whether both lists have items, and no item of one agrees with an item of the other. */
function disagree(
  left: readonly string[],
  right: readonly string[],
  agree: (one: string, other: string) => boolean,
): boolean {
  return left.length > 0 && right.length > 0 && !left.some((one) => right.some((other) => agree(one, other)));
}

/** Whether one name is a run of whole words in the other, as `web` is in `shop-web`. */
function isWithin(one: string, other: string): boolean {
  return `-${one}-`.includes(`-${other}-`) || `-${other}-`.includes(`-${one}-`);
}

function commonRun(left: readonly string[], right: readonly string[]): number {
  const first = left.findIndex((word, at) => word !== right[at]);
  return first < 0 ? left.length : first;
}

/** The share of their weight that two sets have in common. */
function sharedPart(left: Traits, right: Traits): number {
  let common = 0;
  for (const trait of left.weights.keys()) common += right.weights.get(trait) ?? 0;
  return common && (2 * common) / (left.total + right.total);
}
