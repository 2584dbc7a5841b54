import { type LoadOptions, FAILSAFE_SCHEMA, Type, loadAll } from 'js-yaml';
import type { Json } from '../object/value.ts';
import { withItemMarks, withoutItemMarks } from './empty-items.ts';
import { resolvePlain } from './scalars.ts';

const AS_TEXT = FAILSAFE_SCHEMA.extend({
  implicit: [
    new Type('tag:yaml.org,2002:null', {
      kind: 'scalar',
      resolve: (text: string | null) => resolvePlain(text ?? '') === null,
      construct: () => null,
    }),
    new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (text: string | null) => text === '<<' }),
  ],
  explicit: [new Type('', { kind: 'scalar', multi: true })],
});

/**
 * Parses YAML with every scalar but null left as a string, so that `1.10` is not `1.1`. It enforces no limits, so call
 * `parseDocuments` first. Throws js-yaml's own error, also for a repeated key.
 */
export function loadAsText(text: string): Json[] {
  return load(text, false);
}

/** The part of js-yaml's parser state that holds the node in hand. */
interface Node {
  readonly kind: string | null;
  result: Json;
}

type Listener = (event: 'open' | 'close', node: Node) => void;

function load(text: string, takesRepeats: boolean, onNode?: Listener): Json[] {
  const listener: Listener = (event, node) => {
    if (event === 'close') node.result = withoutItemMarks(node.result);
    onNode?.(event, node);
  };
  return loadAll(withItemMarks(text), null, { schema: AS_TEXT, json: takesRepeats, listener } as LoadOptions) as Json[];
}

/** As `loadAsText`, but a repeated key has its last value. `overridden` holds the earlier ones, each with its key. */
export function loadLastAsText(text: string): { documents: Json[]; overridden: Json[] } {
  const overridden: Json[] = [];
  // The children of each open node. Those of a map are its keys and its values in turn.
  const open: Json[][] = [];
  const listener: Listener = (event, { kind, result }) => {
    if (event === 'open') return void open.push([]);
    const children = open.pop() ?? [];
    open.at(-1)?.push(result);
    const values = new Map<Json, Json>();
    for (let index = 0; kind === 'mapping' && index < children.length; index += 2) {
      const [key = null, value = null] = children.slice(index, index + 2);
      if (values.has(key)) overridden.push([key, values.get(key) ?? null]);
      values.set(key, value);
    }
  };
  return { documents: load(text, true, listener), overridden };
}
