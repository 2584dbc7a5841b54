import { FieldwiseError } from '../model/errors/errors.ts';
import { type Format, FORMATS, MIN_MAX_LENGTH } from '../report/formats.ts';
import { render as renderReport } from '../report/render.ts';
import { blameViews } from '../report/text/blame.ts';
import { DIFF_VIEWS } from '../report/text/diff.ts';
import { PLAN_VIEWS } from '../report/text/plan.ts';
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
  if ('comparedAs' in report) return renderReport(report, DIFF_VIEWS, format, options);
  if ('leftBehind' in report) return renderReport(report, PLAN_VIEWS, format, options);
  return renderReport(report, blameViews({ by: 'line', now: Date.now() }), format, options);
}
