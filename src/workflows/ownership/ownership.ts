// The commands that read ownership: blame, why and extract.
import type { Holder } from '../../appliers/managers/roles.ts';
import { type Category, type ManagerTable, BUILT_IN_MANAGERS } from '../../appliers/managers/table.ts';
import { placement } from '../../cluster/placement.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { type Notice, FieldwiseError } from '../../model/errors/errors.ts';
import { namesOf } from '../../model/fields/entries.ts';
import { type Pattern, expandPattern, parsePattern } from '../../model/fields/pattern.ts';
import { label, objectKey, storageKey } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { rehearseClient } from '../plan/explain/rehearsal.ts';
import { type BlameReport, type WhyReport, redactBlame, redactWhy } from '../redact/ownership.ts';
import type { RedactOptions, Redacted } from '../redact/redacted.ts';
import { isMasked, withPlaceholders } from '../snapshot/masks.ts';
import { clientFor } from './advice/appliers.ts';
import { blameObject, ownershipCaveats } from './blame.ts';
import { cleanManifest, extractManifest, isMadeByController } from './extract.ts';
import { isUnowned, trace } from './subject/origins.ts';
import { piecesNamed } from './subject/places.ts';
import { type RecordAccess, releaseReader } from './subject/release.ts';
import { type Subject, applierNamed, appliersOf, subjectOf } from './subject/subject.ts';
import { type Explained, explainFields } from './why.ts';

export interface OwnershipInput extends RedactOptions {
  /** Live objects, with their managedFields. */
  readonly objects: readonly JsonMap[];
  readonly clusterState: ClusterState;
  readonly managers?: ManagerTable;
  /** The flags that chose the cluster, for the commands that the result holds. */
  readonly clusterFlags?: readonly string[];
  /** Without it, Helm's method and last manifest are guessed from managedFields. */
  readonly helmRecords?: RecordAccess;
  /** What the applier will send next. */
  readonly manifests?: readonly JsonMap[];
}

export interface BlameDetail {
  /** Saves time by leaving `isDefault` false for each owned field. Only JSON and YAML show it. */
  readonly skipsOwnedDefaults?: boolean;
}

interface ExtractInput extends OwnershipInput {
  /** Without any of these three, the appliers are extracted. */
  readonly manager?: string;
  readonly category?: Category;
  readonly clean?: boolean;
  readonly includeDefaults?: boolean;
  /** Leaves out the objects that a controller created, unless that leaves none. */
  readonly skipMade?: boolean;
}

interface Extracted {
  readonly object: JsonMap;
  readonly caveats: readonly Notice[];
}

/** For more objects, one list of a namespace's release records costs less than one for each release. */
const FEW_OBJECTS = 10;

export async function subjectsOf(
  input: OwnershipInput,
): Promise<{ readonly subjects: Subject[]; readonly caveats: readonly Notice[] }> {
  const { objects, clusterState, managers = BUILT_IN_MANAGERS, clusterFlags } = input;
  const { catalog, caveats } = await clusterState.schemasFor(objects);
  const releaseFor = releaseReader(clusterState.live, input.helmRecords, objects.length > FEW_OBJECTS);
  const subjects: Subject[] = [];
  for (const object of objects)
    subjects.push(subjectOf(object, { catalog, managers, clusterFlags, release: await releaseFor(object) }));
  return { subjects, caveats };
}

/** Returns a lookup of an object's manifest among those that the user gave. Throws if they fit none of the objects. */
export function nextManifests(
  subjects: readonly Subject[],
  { manifests = [], clusterState }: OwnershipInput,
): (subject: Subject) => JsonMap | undefined {
  const place = subjects[0] && placement(subjects[0].catalog, clusterState.namespace);
  const next = new Map(manifests.map((one) => place?.(one) ?? one).map((one) => [objectKey(one), one]));
  const manifestOf = ({ identity }: Subject): JsonMap | undefined => next.get(storageKey(identity));
  if (!next.size || subjects.some(manifestOf)) return manifestOf;
  throw new FieldwiseError('NOT_IN_MANIFEST', `--manifest has nothing for ${describeAll(subjects)}`, {
    hint: 'Check the names and the namespaces.',
  });
}

export function noManagedFields(what: string): FieldwiseError {
  return new FieldwiseError('NO_MANAGED_FIELDS', `there are no managedFields in ${what}`, {
    hint: 'kubectl hides them. Save the objects again with: kubectl get -o yaml --show-managed-fields',
  });
}

/** Throws if no saved object has managedFields: kubectl has hidden them, and the objects would seem to have no owners. */
async function trackedSubjects(input: OwnershipInput): ReturnType<typeof subjectsOf> {
  const found = await subjectsOf(input);
  if (input.clusterState.origin === 'objects' && found.subjects.every(({ holders }) => !holders.length))
    throw noManagedFields(describeAll(found.subjects));
  return { ...found, caveats: [...(input.clusterState.caveats ?? []), ...found.caveats] };
}

export function describeAll(subjects: readonly Subject[]): string {
  return subjects.length === 1 && subjects[0] ? label(subjects[0].identity) : `the ${subjects.length} objects`;
}

export function noSuchField({ text }: Pattern, subjects: readonly Subject[]): FieldwiseError {
  return new FieldwiseError('NO_SUCH_FIELD', `there is no ${text} in ${describeAll(subjects)}`, {
    hint: 'Give a whole path, such as .spec.replicas. See the fields with: fieldwise blame --by manager',
  });
}

function noSuchManager(who: string, subjects: readonly Subject[]): FieldwiseError {
  const names = namesOf(subjects.flatMap(({ holders }) => holders));
  return new FieldwiseError('NO_SUCH_MANAGER', `${describeAll(subjects)}: there is no ${who}`, {
    hint: names.length ? `The managers are: ${names.join(', ')}` : 'No field has an owner.',
  });
}

/** The objects that have all of these fields. */
export function having(objects: readonly JsonMap[], fields: readonly string[]): JsonMap[] {
  const patterns = fields.map(parsePattern);
  return objects.filter((object) => patterns.every((pattern) => expandPattern(pattern, object).length));
}

/** Who owns each field of each object. */
export async function blame(input: OwnershipInput & BlameDetail): Promise<Redacted<BlameReport>> {
  const { subjects, caveats } = await trackedSubjects(input);
  const testsDefault = input.skipsOwnedDefaults ? isUnowned : undefined;
  const objects = subjects.map((subject) => blameObject(subject, trace(subject, { testsDefault })));
  return redactBlame({ kind: 'blame', formatVersion: 1, caveats, objects }, input);
}

/** A field's owners, and what happens to it when `manager`, or else the main applier, drops or changes it. */
export async function why(
  input: OwnershipInput & { readonly field: Pattern; readonly manager?: string },
): Promise<Redacted<WhyReport>> {
  const { field, manager } = input;
  const masked = new Set(input.objects.filter((object) => isMasked(object, input.clusterState)));
  const usable = input.objects.map((object) => (masked.has(object) ? withPlaceholders(object) : object));
  const { subjects, caveats } = await trackedSubjects({ ...input, objects: usable });
  const manifestOf = nextManifests(subjects, input);
  const objects: Explained[] = [];
  for (const subject of subjects) {
    const pieces = piecesNamed(field, subject);
    const applier = applierNamed(subject, manager);
    if (pieces.length) objects.push(await explainFields(subject, pieces, applier, manifestOf(subject)));
  }
  if (!objects.length) throw noSuchField(field, subjects);
  if (manager !== undefined && !objects.some(({ applier }) => applier))
    throw noSuchManager(`applier named ${manager}`, subjects);
  // A placeholder must not be shown as if it were the real value.
  return redactWhy(
    { kind: 'why', formatVersion: 1, caveats, objects },
    { showSecrets: input.showSecrets && !masked.size },
  );
}

const MASKED_MANIFEST: Notice = {
  code: 'MASKED_SECRET',
  message: 'its values are masked in the snapshot, so this manifest cannot be applied; extract it from the cluster',
};

/** The manifests that a manager or a category implies. They keep the values of Secrets. */
export async function extract(input: ExtractInput): Promise<Extracted[]> {
  const { manager, category = 'applier', clean, includeDefaults } = input;
  const { subjects, caveats } = await (clean ? subjectsOf : trackedSubjects)({ ...input, helmRecords: undefined });
  const extracted: Extracted[] = [];
  const made = new Set(input.skipMade ? subjects.filter(isMadeByController) : []);
  const wanted = made.size < subjects.length ? subjects.filter((one) => !made.has(one)) : subjects;
  const leftOut = wanted.length < subjects.length ? [madeByControllers([...made])] : [];
  for (const subject of wanted) {
    const chosen = subject.holders.filter((one) =>
      manager === undefined ? one.category === category : one.manager === manager,
    );
    if (!clean && !chosen.length) continue;
    // The manager `kubectl` can have an entry for applying and one for scaling. Only the first belongs in its manifest.
    const appliers = manager === undefined ? [] : appliersOf(chosen);
    const sent = appliers.length ? appliers : chosen;
    const object = clean ? cleanManifest(subject, includeDefaults) : extractManifest(subject, sent, includeDefaults);
    const effects = manager !== undefined && sent[0] ? await sideEffects(subject, sent[0], object) : [];
    const masks = isMasked(object, input.clusterState) ? [MASKED_MANIFEST] : [];
    extracted.push({ object, caveats: [...caveats, ...leftOut, ...ownershipCaveats(subject), ...effects, ...masks] });
  }
  if (extracted.length) return extracted;
  throw noSuchManager(manager === undefined ? `manager in the category ${category}` : `manager ${manager}`, subjects);
}

function madeByControllers(subjects: readonly Subject[]): Notice {
  const kinds = [...new Set(subjects.map(({ identity }) => identity.kind))].join(', ');
  const message = `objects that a controller made are left out (${kinds}); to get them, name their type`;
  return { code: 'MADE_BY_CONTROLLER', message };
}

/** What applying the extract would change. kubectl migrates client-side entries, and prunes what the manifest lacks. */
async function sideEffects(subject: Subject, sender: Holder, manifest: JsonMap): Promise<Notice[]> {
  if (sender.subresource || !subject.holders.some(({ method }) => method === 'client-side')) return [];
  const { changes, caveats } = await rehearseClient(subject, clientFor(sender, subject), manifest);
  const message = `would change if this were applied as ${sender.manager}, since client-side apply still owns it`;
  const unfinished = caveats.filter(({ code }) => code === 'MIGRATION_UNFINISHED');
  return [...changes.map(({ field }): Notice => ({ code: 'APPLY_CHANGES', field, message })), ...unfinished];
}
