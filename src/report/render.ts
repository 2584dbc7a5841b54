// Any report in any of its formats. `kinds/` turns a report into text and into a digest, from which `formats/` makes the rest.
import { FieldwiseError } from '../model/errors/errors.ts';
import { formatJson } from '../model/object/json-text.ts';
import { type Json, type JsonMap, isList, isMap, mapValues } from '../model/object/value.ts';
import { formatYaml } from '../model/yaml/write.ts';
import type { Diff } from '../workflows/diff/diff.ts';
import type { HelmStatus } from '../workflows/helm/result.ts';
import type { FileDiff } from '../workflows/redact/diff.ts';
import type { DriftReport } from '../workflows/redact/drift.ts';
import type { HelmPlanReport } from '../workflows/redact/helm.ts';
import type { AuditReport, BlameReport, RepairReport, WhyReport } from '../workflows/redact/ownership.ts';
import type { PlanReport } from '../workflows/redact/plan.ts';
import type { Redacted } from '../workflows/redact/redacted.ts';
import type { ReviewReport } from '../workflows/redact/review.ts';
import { type IsFile, renderAnnotations } from './formats/annotations.ts';
import { renderHtml } from './formats/html/page.ts';
import { renderMarkdown } from './formats/markdown.ts';
import type { Format } from './formats/names.ts';
import { digestAudit, renderAuditText } from './kinds/audit.ts';
import { type BlameView, digestBlame, renderBlameText } from './kinds/blame.ts';
import { digestDiff, renderDiffText } from './kinds/diff.ts';
import { digestDrift, renderDriftText } from './kinds/drift.ts';
import { renderFileDiffText } from './kinds/file-diff.ts';
import { digestHelmPlan, renderHelmPlanText } from './kinds/helm-plan.ts';
import { renderHelmStatusText } from './kinds/helm-status.ts';
import { digestPlan, renderPlanText } from './kinds/plan.ts';
import { renderRepairText } from './kinds/repair.ts';
import { digestReview, renderReviewText } from './kinds/review.ts';
import { digestValidation, renderValidationText } from './kinds/validate.ts';
import { renderWhyText } from './kinds/why.ts';
import type { Digest } from './parts/digest.ts';
import { type Paint, PLAIN } from './parts/lines.ts';
import type { Detail } from './parts/object-changes.ts';
import { renderSummaryText, summarized } from './parts/overview.ts';

export type Report = Redacted<
  | AuditReport
  | BlameReport
  | Diff
  | DriftReport
  | FileDiff
  | HelmPlanReport
  | HelmStatus
  | PlanReport
  | RepairReport
  | ReviewReport
  | WhyReport
>;

export interface Layout extends Partial<BlameView>, Detail {
  /** Gives one line an object. JSON and YAML stay whole. */
  readonly summary?: boolean;
  readonly maxLength?: number;
  readonly paint?: Paint;
  readonly isFile?: IsFile;
}

type View = BlameView & Detail;

interface Views<R> {
  readonly text: (report: R, paint: Paint, view: View) => string;
  /** A kind without a digest has only text, JSON and YAML. */
  readonly digest?: (report: R, view: View) => Digest;
}

const VIEWS: { readonly [R in Report as R['kind']]: Views<R> } = {
  audit: { text: renderAuditText, digest: digestAudit },
  blame: { text: (report, paint, view) => renderBlameText(report, view, paint), digest: digestBlame },
  diff: { text: renderDiffText, digest: digestDiff },
  drift: { text: renderDriftText, digest: digestDrift },
  'file-diff': { text: renderFileDiffText },
  'helm-plan': { text: renderHelmPlanText, digest: digestHelmPlan },
  'helm-status': { text: renderHelmStatusText },
  plan: { text: renderPlanText, digest: digestPlan },
  repair: { text: renderRepairText },
  review: { text: renderReviewText, digest: digestReview },
  why: { text: (report, paint, { now }) => renderWhyText(report, now, paint) },
};

const VALIDATION: Views<Redacted<PlanReport>> = { text: renderValidationText, digest: digestValidation };

function viewsOf(report: Report): Views<Report> {
  if (report?.kind === 'plan' && report.command === 'validate') return VALIDATION as Views<Report>;
  if (Object.hasOwn(VIEWS, report?.kind)) return VIEWS[report.kind] as Views<Report>;
  throw new FieldwiseError('USAGE', 'the report has no "kind" that this release knows, so it cannot be rendered', {
    hint: `Make the report again. One saved by release 0.1 has no kind: add the right one of ${Object.keys(VIEWS).join(', ')}.`,
  });
}

function viewOf({ by = 'line', now = Date.now(), full }: Layout): View {
  return { by, now, full };
}

/** Undefined for a kind of report that has only text, JSON and YAML. */
export function digestOf(report: Report, layout: Layout = {}): Digest | undefined {
  const digest = viewsOf(report).digest?.(report, viewOf(layout));
  return digest && layout.summary ? summarized(digest) : digest;
}

export function render(report: Report, format: Format, layout: Layout = {}): string {
  const { text } = viewsOf(report);
  const { paint = PLAIN, summary } = layout;
  if (format === 'text' && !summary) return text(report, paint, viewOf(layout));
  if (format === 'json' || format === 'yaml') return renderData(report, format);
  const digest = digestOf(report, layout);
  if (!digest) throw new FieldwiseError('USAGE', `a ${report.kind} report has only the formats text, json and yaml`);
  if (format === 'text') return renderSummaryText(digest, paint);
  if (format === 'markdown') return renderMarkdown(digest, layout.maxLength);
  return format === 'github' ? renderAnnotations(digest, undefined, layout.isFile) : renderHtml(digest);
}

/** A result for programs to read. */
export function renderData(result: Redacted<object>, format: 'json' | 'yaml'): string {
  return format === 'json' ? `${formatJson(result, 2)}\n` : formatYaml(defined(result as unknown as JsonMap));
}

/** Results leave optional members undefined, which YAML has no way to write. */
function defined(value: Json): Json {
  return isList(value) ? value.map(defined) : isMap(value) ? mapValues(value, defined) : value;
}
