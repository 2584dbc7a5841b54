import { setImmediate } from 'node:timers/promises';

/** The signals by which a user or a CI job asks a program to stop. */
export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs a task that has to clean up after itself. A stop signal aborts `signal`, and ends the process after the task. */
export async function deferStopSignals<T>(task: (signal: AbortSignal) => T | Promise<T>): Promise<T> {
  const stop = new AbortController();
  const onSignal = (name: NodeJS.Signals): void => stop.abort(name);
  for (const name of STOP_SIGNALS) process.on(name, onSignal);
  try {
    return await task(stop.signal);
  } finally {
    await receiveSignals();
    for (const name of STOP_SIGNALS) process.off(name, onSignal);
    if (stop.signal.aborted) process.kill(process.pid, stop.signal.reason as NodeJS.Signals);
  }
}

/** Lets the handlers run for signals that came during synchronous work. */
export async function receiveSignals(): Promise<void> {
  // Signals arrive in the event loop's poll phase, and only the second wait is sure to span one.
  await setImmediate();
  await setImmediate();
}
