interface Progress {
  readonly update: (task: string, done: number, total: number) => void;
  /** Wipes the line, so that other output can follow. */
  readonly clear: () => void;
}

const INTERVAL_MS = 100;

/** One line that rewrites itself on a terminal. A pipe or a log gets nothing, and neither does a quick task. */
export function progressLine(stream: Pick<NodeJS.WriteStream, 'isTTY' | 'write'> = process.stderr): Progress {
  const wanted = stream.isTTY && process.env['TERM'] !== 'dumb';
  let [drawnAt, visible] = [Date.now(), false];
  return {
    update(task, done, total) {
      if (!wanted || Date.now() - drawnAt < INTERVAL_MS) return;
      [drawnAt, visible] = [Date.now(), true];
      stream.write(`\r${task} ${done}/${total}\x1b[K`);
    },
    clear() {
      if (visible) stream.write('\r\x1b[K');
      visible = false;
    },
  };
}
