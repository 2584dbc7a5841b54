// Renders and pulled sources in the user's cache folder. They may hold Secrets, so only their owner can read them.
import { createHash, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';

const DAY = 24 * 60 * 60 * 1000;
const KEPT_DAYS = 14;

export function sha256(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

/** A cache that cannot be read or written only makes the run slower. */
export interface Cache {
  readonly read: (key: string) => Buffer | undefined;
  readonly write: (key: string, content: string | Uint8Array) => void;
}

/** Each key is a file's name. An entry goes when it has not been used for two weeks. */
export function openCache(folder: string): Cache {
  let prepared = false;
  const prepare = (): void => {
    prepared = true;
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const stamp = join(folder, 'pruned');
    const ageOf = (path: string): number => Date.now() - (fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    if (ageOf(stamp) < DAY) return;
    fs.writeFileSync(stamp, '', { mode: 0o600 });
    for (const name of fs.readdirSync(folder))
      if (ageOf(join(folder, name)) > KEPT_DAYS * DAY) fs.rmSync(join(folder, name), { force: true });
  };
  return {
    read(key) {
      const content = ignoringErrors(() => fs.readFileSync(join(folder, key)));
      if (content) ignoringErrors(() => fs.utimesSync(join(folder, key), new Date(), new Date()));
      return content;
    },
    write: (key, content) =>
      ignoringErrors(() => {
        if (!prepared) prepare();
        const draft = join(folder, `draft-${randomUUID()}`);
        fs.writeFileSync(draft, content, { mode: 0o600 });
        fs.renameSync(draft, join(folder, key));
      }),
  };
}

function ignoringErrors<T>(task: () => T): T | undefined {
  try {
    return task();
  } catch {
    return undefined;
  }
}
