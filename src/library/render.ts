import type { Format } from '../report/formats.ts';
import { render as renderReport } from '../report/render.ts';
import { blameViews } from '../report/text/blame.ts';
import { DIFF_VIEWS } from '../report/text/diff.ts';
import { PLAN_VIEWS } from '../report/text/plan.ts';
import type { BlameReport, DiffReport, PlanReport } from './commands.ts';

export interface RenderOptions {
  /** For Markdown. */
  readonly maxLength?: number;
}

/** A report as the command line prints it with `-o`, without colour. */
export function render(
  report: DiffReport | PlanReport | BlameReport,
  format: Format = 'text',
  options: RenderOptions = {},
): string {
  if ('comparedAs' in report) return renderReport(report, DIFF_VIEWS, format, options);
  if ('leftBehind' in report) return renderReport(report, PLAN_VIEWS, format, options);
  return renderReport(report, blameViews({ by: 'line', now: Date.now() }), format, options);
}
