import type { Notice } from '../../model/errors/errors.ts';
import { type Path, MEMBER, formatStep } from '../../model/fields/path.ts';
import type { Identity } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { Step } from '../ownership/advice/advice.ts';
import type { Finding, Severity } from '../ownership/audit/case.ts';
import type { Blamed } from '../ownership/blame.ts';
import type { RepairedObject } from '../ownership/repairs/preview.ts';
import type { Explained } from '../ownership/why.ts';
import { mayHoldCredential } from './credential-text.ts';
import { MASK } from './mask.ts';
import { type RedactOptions, type Redacted, redactObjects } from './redacted.ts';
import { type MaskContext, maskChanges, maskForReport, maskInMessages } from './report.ts';

interface Report<Kind, T> {
  readonly kind: Kind;
  readonly formatVersion: 1;
  /** What is not known about any of the objects. */
  readonly caveats: readonly Notice[];
  readonly objects: readonly T[];
}

export type BlameReport = Report<'blame', Blamed>;
export type WhyReport = Report<'why', Explained>;

export interface RepairReport extends Report<'repair', RepairedObject> {
  readonly command: 'takeover' | 'disown' | 'migrate' | 'undo';
  readonly summary: Readonly<Record<RepairedObject['status'], number>>;
  /** Present once something may have been written. */
  readonly undo?: { readonly record: string; readonly command: string };
}

export interface AuditReport {
  readonly kind: 'audit';
  readonly formatVersion: 1;
  readonly summary: Readonly<Record<Severity | 'objects' | 'untracked', number>>;
  /** `objects` lists every object that a caveat is about. Its message names only the first few. */
  readonly caveats: readonly (Notice & { readonly objects?: readonly Identity[] })[];
  /** The kinds that were not audited, and why. For an API that is down, `kind` is its apiVersion. */
  readonly skipped: readonly (Notice & { readonly kind: string })[];
  readonly findings: readonly Finding[];
}

/** False for a plain name, such as `secretKeyRef`, and for the keys of a list item that name no credential. */
function mayHoldValue(step: Path[number]): boolean {
  if (typeof step === 'object') return MEMBER in step || mayHoldCredential(formatStep(step));
  return typeof step === 'string' && /[^a-zA-Z./-]/.test(step);
}

export function redactBlame(report: BlameReport, options: RedactOptions): Redacted<BlameReport> {
  const mask = (one: Blamed): Blamed => ({
    ...one,
    // `field` spells out the whole path, and one look at it clears most fields.
    fields: one.fields.map((field) =>
      mayHoldCredential(field.field) && field.path.some(mayHoldValue) ? maskInMessages(field) : field,
    ),
    object: maskForReport(one.object, [], one) as JsonMap,
  });
  return redactObjects(report, mask, options);
}

export function redactWhy(report: WhyReport, options: RedactOptions): Redacted<WhyReport> {
  const mask = (one: Explained): Explained => ({
    ...one,
    fields: one.fields.map(({ ifDropped, ifChanged, value, ...field }) => ({
      ...maskInMessages(field),
      value: field.credential ? MASK.plain : maskForReport(value, field.path, one),
      ifChanged: ifChanged && { ...maskInMessages(ifChanged), otherwise: maskSteps(ifChanged.otherwise, one) },
      ifDropped: ifDropped && {
        ...maskInMessages(ifDropped),
        otherwise: maskSteps(ifDropped.otherwise, one),
        ...(ifDropped.value !== undefined && {
          value: field.credential ? MASK.after : maskForReport(ifDropped.value, field.path, one, MASK.after),
        }),
      },
    })),
  });
  return redactObjects(report, mask, options);
}

export function redactRepair(report: RepairReport, options: RedactOptions): Redacted<RepairReport> {
  const mask = ({ nextApply, ...one }: RepairedObject): RepairedObject => ({
    ...maskInMessages(one),
    steps: maskSteps(one.steps, one),
    nextApply: nextApply && { ...maskInMessages(nextApply), changes: maskChanges(nextApply.changes, one) },
  });
  return redactObjects(report, mask, options);
}

/** A finding has values only in the results of its steps, and in the keys of list items. */
export function redactAudit(report: AuditReport): Redacted<AuditReport> {
  const findings = report.findings.map(({ steps, ...one }) => ({
    ...maskInMessages(one),
    steps: maskSteps(steps, one),
  }));
  return { ...maskInMessages({ ...report, findings: [] }), findings } as unknown as Redacted<AuditReport>;
}

function maskSteps(steps: readonly Step[], object: MaskContext): Step[] {
  return steps.map(({ result, ...step }) => ({
    ...maskInMessages(step),
    result: result && { ...maskInMessages(result), changes: maskChanges(result.changes, object) },
  }));
}
