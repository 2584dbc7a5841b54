import { type Notice, type FileLine, FieldwiseError } from '../../model/errors/errors.ts';
import { type Manifest, identityOf } from '../../model/object/identity.ts';
import { type JsonMap, at, listAt, stringAt } from '../../model/object/value.ts';
import { decodeBase64 } from '../../model/text/base64.ts';
import { parseAppliedManifests, parseManifests } from '../../model/yaml/manifests.ts';
import type { HelmVersion, Method } from './apply.ts';
import type { ReleaseName } from './marks.ts';
import { type ReadableRecord, isReleaseJson, recordedMethod } from './record.ts';
import { renderVaries } from './varying.ts';

/** A rendered chart. Its objects do not yet have the release's metadata or default namespace. */
export interface Rendering {
  readonly objects: readonly Manifest[];
  readonly hooks: readonly Manifest[];
  /** From the `crds/` folders, which only an install writes. */
  readonly crds: readonly Manifest[];
  /** Whether the objects are already in the order in which Helm writes them. Otherwise they are sorted by kind. */
  readonly ordered?: boolean;
  /** The Helm that rendered it, if that is known. */
  readonly helmVersion?: HelmVersion;
  /** For the output of the user's own dry run: its release, its revision and the method that it recorded. */
  readonly dryRun?: ReleaseName & { readonly revision: number; readonly method: Method | undefined };
  /** Helm's JSON of the whole release, where a dry run printed it. */
  readonly release?: JsonMap;
  readonly caveats: readonly Notice[];
}

export const HOOK = 'helm.sh/hook';
const TEMPLATE_COMMENT = /^# Source: (.+?)\s*$/;
/** Helm prints these before its output when the chart comes from a registry. */
const REGISTRY_PROGRESS = /^(?:(?:Pulled|Digest): .*\n)+/;
const HIDDEN_SECRET = '# HIDDEN: The Secret output has been suppressed';
const IN_CRDS_FOLDER = /^(?:[^/]+\/(?:charts\/[^/]+\/)*)?crds\//;

export function storedRendering({ content, record }: ReadableRecord): Rendering {
  return renderingOf(content, record, parseAppliedManifests);
}

/** A stored manifest, used in place of rendering the same chart and values again. */
export function repeatedRendering(record: ReadableRecord): Rendering {
  return { ...storedRendering(record), caveats: renderVaries(record.content) };
}

/** The objects and hooks of Helm's release JSON. `origin` names it in errors. */
function renderingOf(release: JsonMap, origin: string, parse = parseManifests): Rendering {
  const hooks = listAt(release, 'hooks').flatMap((hook) => {
    const file = stringAt(hook, 'path') || origin;
    return parse(stringAt(hook, 'manifest'), origin).map((one) => ({ ...one, source: { file, line: 1 } }));
  });
  const objects = withTemplates(stringAt(release, 'manifest'), origin, parse).map(atTemplate);
  return { objects, hooks, crds: [], ordered: true, caveats: [] };
}

/** What `helm upgrade --dry-run -o json` printed. It has the `crds/` of the chart, but not those of its subcharts. */
function dryRunRendering(release: JsonMap, origin: string): Rendering {
  const method = recordedMethod(release);
  const crds = listAt(release, 'chart', 'files')
    .filter((file) => /^crds\/.*\.(?:ya?ml|json)$/i.test(stringAt(file, 'name')))
    .flatMap((file) => {
      const name = `${stringAt(release, 'chart', 'metadata', 'name')}/${stringAt(file, 'name')}`;
      return parseManifests(decodeText(stringAt(file, 'data'), name), name);
    });
  return {
    ...renderingOf(release, origin),
    crds,
    release,
    helmVersion: method ? 4 : 3,
    dryRun: {
      name: stringAt(release, 'name'),
      namespace: stringAt(release, 'namespace'),
      revision: Number(at(release, 'version')),
      method,
    },
  };
}

/** The output of `helm template`, of `helm get manifest`, or of a dry run with `-o json` or `-o yaml`. */
export function parseRendering(text: string, file: string, pointAt: 'file' | 'template' = 'file'): Rendering {
  const all = withTemplates(
    text.replace(REGISTRY_PROGRESS, (lines) => lines.replace(/.+/g, '')),
    file,
  );
  const first = all[0]?.manifest;
  if (all.length === 1 && isReleaseJson(first?.object)) return dryRunRendering(first.object, file);
  if (first && Object.hasOwn(first.object, 'NAME') && !identityOf(first.object).kind) {
    throw new FieldwiseError('NOT_A_MANIFEST', "this is Helm's text report, and not a manifest", {
      source: first.source,
      hint: 'Add -o json to the dry run.',
    });
  }
  const roleOf = ({ manifest, template = '' }: Templated): 'objects' | 'hooks' | 'crds' => {
    if (IN_CRDS_FOLDER.test(template)) return 'crds';
    return at(manifest.object, 'metadata', 'annotations', HOOK) === undefined ? 'objects' : 'hooks';
  };
  const pick = (role: string): Manifest[] =>
    all.filter((one) => roleOf(one) === role).map((one) => (pointAt === 'file' ? one.manifest : atTemplate(one)));
  return { objects: pick('objects'), hooks: pick('hooks'), crds: pick('crds'), caveats: [] };
}

interface Templated {
  readonly manifest: Manifest;
  /** The chart's file, from the last comment of Helm's above the object. */
  readonly template: string | undefined;
}

function withTemplates(text: string, file: string, parse = parseManifests): Templated[] {
  const lines = text.split('\n');
  if (lines.includes(HIDDEN_SECRET)) {
    throw new FieldwiseError(
      'NOT_A_MANIFEST',
      'Helm left a Secret out here, which the plan would take for a deletion',
      {
        source: { file, line: lines.indexOf(HIDDEN_SECRET) + 1 },
        hint: 'Render it without --hide-secret. The plan masks Secrets itself.',
      },
    );
  }
  let [read, template]: [number, string | undefined] = [0, undefined];
  return parse(text, file).map((manifest) => {
    for (const { line } = manifest.source; read < line; read++) {
      template = TEMPLATE_COMMENT.exec(lines[read] ?? '')?.[1] ?? template;
    }
    return { manifest, template };
  });
}

/** Sets an object's source to its template. Helm's output has no template line numbers, so the line is 1. */
function atTemplate({ manifest, template }: Templated): Manifest {
  const source: FileLine = template ? { file: template, line: 1 } : manifest.source;
  return { ...manifest, source };
}

function decodeText(base64: string, file: string): string {
  const text = decodeBase64(base64);
  if (text !== undefined) return text;
  throw new FieldwiseError('NOT_A_MANIFEST', `the dry run's copy of ${file} is not base64`, {
    hint: 'Give the output of helm upgrade --dry-run=server -o json unchanged.',
  });
}
