import { createInterface } from 'node:readline';

/** Asks a question and reads one line. Only y or yes agrees; the end of the input does not. */
export async function agrees(question: string, output: NodeJS.WritableStream): Promise<boolean> {
  output.write(question);
  const lines = createInterface({ input: process.stdin });
  try {
    for await (const answer of lines) return /^y(?:es)?$/i.test(answer.trim());
    return false;
  } finally {
    lines.close();
    process.stdin.destroy();
  }
}
