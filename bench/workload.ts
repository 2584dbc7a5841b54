// The objects that the benchmarks work on: everyday kinds as their authors formatted them, repeated under new names.
import { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { OWN_MANIFESTS } from '../test/agreement/session.ts';
import { thirdParty } from '../test/support/third-party.ts';
import { outputOf } from './measure.ts';

const PUBLIC = thirdParty('corpus/apps');
export const WORKLOAD_NAME = PUBLIC ? 'manifests of public applications' : "the project's own manifests";

const EVERYDAY =
  /^kind: (Deployment|StatefulSet|DaemonSet|Service|ConfigMap|Secret|ServiceAccount|Role|RoleBinding|NetworkPolicy)$/m;
const METADATA = /^metadata:\n(?:(?: .*)?\n)*/m;
const IMAGE = /^( +(?:- )?image:) \S+$/m;
const withNextImage = (text: string): string => text.replace(IMAGE, '$1 registry.example.com/next:2');

/** Writes left.yaml and right.yaml with this many objects, of which one in twenty differs, and gives their folder. */
export function writeWorkload(parent: string, objects: number): string {
  const dir = join(parent, `pair-${objects}`);
  if (existsSync(dir)) return dir;
  const documents = documentsIn(PUBLIC || OWN_MANIFESTS);
  // A prime stride mixes the applications even in a small pair.
  const left = Array.from({ length: objects }, (_, index) =>
    copy(documents[(index * 7919) % documents.length]!, index),
  );
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, 'left.yaml'), left.map((text) => `---\n${text}`).join(''));
  writeFileSync(
    join(dir, 'right.yaml'),
    left.map((text, index) => `---\n${index % 20 ? text : edited(text)}`).join(''),
  );
  return dir;
}

/** Saves the objects of a file as JSON, as a server would hold them after an apply, and gives that file. */
export function writeLive(manifests: string): string {
  const live = `${manifests}.live.json`;
  if (existsSync(live)) return live;
  writeFileSync(live, '');
  const created: { objects: { result?: object }[] } = JSON.parse(
    outputOf('plan', '-f', manifests, '--live', live, '--show-secrets', '-o', 'json'),
  );
  writeFileSync(live, JSON.stringify(created.objects.flatMap(({ result }) => result ?? [])));
  return live;
}

function documentsIn(folder: string): string[] {
  return readdirSync(folder)
    .sort()
    .flatMap((file) => readFileSync(join(folder, file), 'utf8').split(/^---.*\n/m))
    .filter((text) => EVERYDAY.test(text) && text.length < 20_000 && !/nodePort:|NodePort|LoadBalancer/.test(text))
    .filter((text) => /^ {2}name: /m.test(METADATA.exec(text)?.[0] ?? ''));
}

/** A copy without a namespace, and with its own name, labels and image tags, so that no two pod specs are the same text. */
function copy(text: string, index: number): string {
  return text
    .replace(METADATA, (block) =>
      block.replace(/^ {2}namespace: .*\n/m, '').replace(/^ {2}name: .*/m, `  name: object-${index}`),
    )
    .replace(/^( +(?:app|release|app\.kubernetes\.io\/(?:name|instance)): "?[a-z][\w-]{0,50})("?)$/gm, `$1-${index}$2`)
    .replace(/^( +(?:- )?image: "?[\w./:-]+)(?:@sha256:\w+)?("?)$/gm, `$1-${index}$2`);
}

function edited(text: string): string {
  if (IMAGE.test(text)) return withNextImage(text);
  return text.replace(METADATA, (block) =>
    block
      .replace(/^ {2}annotations:.*\n(?:(?: {3}.*)?\n)*/m, '')
      .replace('\n', '\n  annotations:\n    example.com/edited: yes-it-is\n'),
  );
}

/** Writes a side in which every object differs: by an image if it has one, and else in its metadata. */
export function writeAllChanged(left: string): string {
  const labelled = (metadata: string): string =>
    /^ {2}labels:\n {4}\S/m.test(metadata)
      ? metadata.replace(/^ {2}labels:\n/m, '$&    example.com/changed: all\n')
      : metadata.replace('\n', '\n  finalizers:\n  - example.com/changed\n');
  const file = left.replace(/\.yaml$/, '-changed.yaml');
  const changed = (text: string): string => (IMAGE.test(text) ? withNextImage(text) : text.replace(METADATA, labelled));
  const documents = readFileSync(left, 'utf8')
    .split(/^---\n/m)
    .slice(1);
  writeFileSync(file, documents.map((text) => `---\n${changed(text)}`).join(''));
  return file;
}
