// The files that source-controller leaves out of a source's artifact.
import { fitsPathGlob } from '../glob.ts';
import {
  type Folder,
  filesBelow,
  filterFolder,
  isWithin,
  lastPart,
  parentOf,
  textOfFile,
  type TreeFile,
} from '../tree.ts';

const GIT = '.git/ .gitignore .gitmodules .gitattributes'.split(' ');
/** Any pattern of one's own turns these off. */
const DEFAULTS = [
  ...'jpg jpeg gif png wmv flv tar.gz zip'.split(' ').map((extension) => `*.${extension}`),
  ...'.github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml'.split(' '),
  ...'codeship-services.yml codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml'.split(' '),
];

interface Rule {
  readonly keeps: boolean;
  readonly fits: (path: string) => boolean;
}

export interface Artifact {
  readonly root: Folder;
  readonly ignoreFiles: readonly TreeFile[];
}

const known = new WeakMap<Folder, Map<string, Promise<Artifact>>>();

/** A tree less what its `.sourceignore` files and then `spec.ignore` exclude. */
export function withoutIgnored(root: Folder, ignore: string): Promise<Artifact> {
  const artifacts = known.get(root) ?? new Map<string, Promise<Artifact>>();
  known.set(root, artifacts);
  if (!artifacts.has(ignore)) artifacts.set(ignore, filter(root, ignore));
  return artifacts.get(ignore) as Promise<Artifact>;
}

async function filter(root: Folder, ignore: string): Promise<Artifact> {
  const files = [...filesBelow(root, '', { links: false })]
    .filter(([path]) => lastPart(path) === '.sourceignore')
    .sort(([left], [right]) => left.length - right.length);
  const stated = await Promise.all(
    files.map(async ([path, file]) => rulesOf((await textOfFile(file)).split('\n'), parentOf(path))),
  );
  const own = [...stated.flat(), ...rulesOf(ignore.split('\n'), '')];
  const rules = [...rulesOf(GIT, ''), ...(own.length ? own : rulesOf(DEFAULTS, ''))];
  // Unlike git, Flux judges each file alone, so a later rule can bring back a file of an excluded folder.
  const keeps = (path: string): boolean => rules.findLast(({ fits }) => fits(path))?.keeps ?? true;
  return { root: filterFolder(root, keeps), ignoreFiles: files.map(([, file]) => file) };
}

function rulesOf(lines: readonly string[], folder: string): Rule[] {
  return lines
    .map((line) => line.trimEnd())
    .filter((line) => line && !line.startsWith('#'))
    .map((line) => {
      const pattern = line.replace(/^!/, '').replace(/\/$/, '');
      const start = pattern.includes('/') ? pattern.replace(/^\//, '') : `**/${pattern}`;
      const glob = `${start}${line.endsWith('/') ? '/*' : ''}/**`;
      // Most rules have a plain part, which rules most paths out quickly.
      const literal = pattern.split(/\[.*\]|[*?/\\]/).findLast(Boolean) ?? '';
      const fits = (path: string): boolean =>
        path.includes(literal) &&
        isWithin(path, folder) &&
        fitsPathGlob(glob, path.slice(folder ? folder.length + 1 : 0));
      return { keeps: line.startsWith('!'), fits };
    });
}
