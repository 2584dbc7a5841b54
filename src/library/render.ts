import { FieldwiseError } from '../model/errors/errors.ts';
import { type Format, FORMATS, MIN_MAX_LENGTH } from '../report/formats/names.ts';
import { render as renderReport } from '../report/render.ts';
import type { BlameReport, DiffReport, PlanReport } from './commands.ts';
import { checkChoice } from './options.ts';

export interface RenderOptions {
  /** For Markdown: 1000 or more, and 65,536 by default. */
  readonly maxLength?: number;
}

/** A report as the command line prints it with `-o`, without colour. */
export function render(
  report: DiffReport | PlanReport | BlameReport,
  format: Format = 'text',
  options: RenderOptions = {},
): string {
  checkChoice('format', format, FORMATS);
  if (options.maxLength !== undefined && !(options.maxLength >= MIN_MAX_LENGTH))
    throw new FieldwiseError('USAGE', `"maxLength" must be ${MIN_MAX_LENGTH} or more`);
  return renderReport(report, format, { maxLength: options.maxLength });
}
