// Many fields in few words.
import { groupBy } from '../../model/object/group-by.ts';

/** A field as its steps, each with its own punctuation: `.spec`, `[0]`. */
export type Place = readonly string[];

const WIDTH = 150;

/** The fields, with those that differ in one step joined as a shell would expand them: `.{a,b}[0,1].c`. */
export function joinPlaces(places: readonly Place[]): string[] {
  const steps = [...groupBy(places, ([first = '']) => first)].map(([step, same]) => ({
    step,
    below: step ? joinPlaces(same.map((place) => place.slice(1))) : [''],
  }));
  return [...groupBy(steps, ({ step, below }) => JSON.stringify([step[0], below])).values()].flatMap((alike) => {
    const joined = inRuns(alike.map(({ step }) => step)).map(joinSteps);
    return joined.flatMap((step) => (alike[0]?.below ?? []).map((rest) => step + rest));
  });
}

/** Runs of steps that each fit a line. */
function inRuns(steps: readonly string[]): string[][] {
  const runs: string[][] = [];
  for (const step of steps) {
    const last = runs.at(-1);
    if (last && last.join('').length + step.length < WIDTH - 30) last.push(step);
    else runs.push([step]);
  }
  return runs;
}

function joinSteps(steps: readonly string[]): string {
  const [first = ''] = steps;
  if (steps.length === 1) return first;
  return first.startsWith('[')
    ? `[${steps.map((step) => step.slice(1, -1)).join(first.includes('=') ? ' | ' : ',')}]`
    : `.{${steps.map((step) => step.slice(1)).join(',')}}`;
}

/** Phrases with commas between them, on as few lines as fit a wide window. Later lines are indented. */
export function filled(lead: string, phrases: readonly string[]): string[] {
  const lines = [lead];
  for (const [index, phrase] of phrases.entries()) {
    const [last = '', text] = [lines.at(-1), phrase + (index < phrases.length - 1 ? ',' : '')];
    if (index && last.length + text.length >= WIDTH) lines.push(`    ${text}`);
    else lines[lines.length - 1] = last ? `${last} ${text}` : text;
  }
  return lines;
}
