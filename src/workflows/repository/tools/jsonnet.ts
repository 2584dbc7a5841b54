import { FieldwiseError } from '../../../model/errors/errors.ts';
import type { Manifest } from '../../../model/object/identity.ts';
import { parseManifests } from '../../../model/yaml/manifests.ts';
import type { RenderContext } from '../host.ts';
import { type Folder, type TreeFile, fileAt, joinPath, notInSource, parentOf, textOfFile } from '../tree.ts';

export interface JsonnetVariable {
  readonly name: string;
  readonly value: string;
  /** Whether the value is Jsonnet, and not a string. */
  readonly code?: boolean;
}

export interface JsonnetOptions {
  /** Library folders, from the root. The last is searched first. */
  readonly libraries?: readonly string[];
  readonly externalVariables?: readonly JsonnetVariable[];
  readonly topLevelArguments?: readonly JsonnetVariable[];
}

/** An import takes only a literal. This also finds those in comments and strings, so no quoting can hide one. */
const IMPORT =
  /(?<![a-zA-Z_])import(str|bin)?(?=(?:\s|(?:#|\/\/)[^\n]*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*(\|\|\||@?"[^"]*""?|@?'[^']*''?))/g;
const PLAIN_LITERAL = /^@?(?:"([^"\\]*)"|'([^'\\]*)')$/;

/** The objects that a Jsonnet file evaluates to. It can import only from its own tree. */
export async function evaluateJsonnet(
  context: RenderContext,
  root: Folder,
  path: string,
  { libraries = [], externalVariables = [], topLevelArguments = [] }: JsonnetOptions = {},
): Promise<Manifest[]> {
  const main = fileAt(root, path);
  if (!main) throw notInSource(path);
  const files = new Map<string, TreeFile>();
  const scanned = new Set<string>();

  async function add(at: string, file: TreeFile, isCode: boolean): Promise<void> {
    context.use(file);
    files.set(at, file);
    if (!isCode || scanned.has(at)) return;
    scanned.add(at);
    for (const [, form, literal = ''] of (await textOfFile(file)).matchAll(IMPORT)) {
      const match = PLAIN_LITERAL.exec(literal);
      if (!match) throw refused(`${file.name} has an import whose path is not a plain string`);
      for (const folder of [parentOf(at), ...libraries.toReversed()]) {
        const target = joinPath(folder, match[1] ?? match[2] ?? '');
        const imported = fileAt(root, target);
        if (!imported) continue;
        await add(target, imported, !form);
        break;
      }
    }
  }
  await add(path, main, true);

  const flags = (prefix: string, variables: readonly JsonnetVariable[]): string[] =>
    variables.flatMap(({ name, value, code }) => {
      // With no name or no value, jsonnet would read a flag or the environment.
      if (!/^\w[\w.-]*$/.test(name)) throw refused(`a variable for ${main.name} has no valid name`);
      if (code && value.search(IMPORT) >= 0) throw refused(`the variable ${name} for ${main.name} has an import`);
      return [`--${prefix}-${code ? 'code' : 'str'}`, `${name}=${value}`];
    });
  const variables = [...flags('ext', externalVariables), ...flags('tla', topLevelArguments)];
  const result = await context.host.run({
    program: 'jsonnet',
    files,
    args: (copy) => [...libraries.flatMap((one) => ['--jpath', `${copy}/${one}`]), ...variables, `${copy}/${path}`],
  });
  if ('stdout' in result)
    return parseManifests(result.stdout, main.name).map((one) => ({ ...one, source: { file: main.name, line: 1 } }));
  const place = /[\w./-]+sonnet:\d+/.exec(result.stderr)?.[0];
  const failed = `jsonnet could not evaluate ${main.name}${place ? ` (${place})` : ''}`;
  const field = /field does not exist: (\w+)/i.exec(result.stderr)?.[1];
  const texts = field ? await Promise.all([...files.values()].map(textOfFile)) : [];
  if (texts.some((text) => text.includes(`std.${field}(`)))
    throw new FieldwiseError('JSONNET_FAILED', `${failed}: this version of jsonnet has no std.${field}`, {
      hint: 'Install a newer one. Argo CD uses go-jsonnet.',
    });
  throw new FieldwiseError('JSONNET_FAILED', failed, {
    hint: context.settings.showSecrets
      ? result.stderr.trim()
      : "Add --show-secrets to see jsonnet's own message, which may quote values.",
  });
}

function refused(reason: string): FieldwiseError {
  return new FieldwiseError('JSONNET_FAILED', `${reason}, so what it reads cannot be checked`);
}
