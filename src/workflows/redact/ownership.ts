import type { Notice } from '../../model/errors/errors.ts';
import type { Identity } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { Finding, Severity } from '../ownership/audit/case.ts';
import type { Blamed } from '../ownership/blame.ts';
import type { RepairedObject } from '../ownership/repairs/preview.ts';
import type { Explained } from '../ownership/why.ts';
import { MASK, maskSides, maskValue } from './mask.ts';
import { type RedactOptions, type Redacted, redactObjects } from './redacted.ts';

interface Report<T> {
  readonly formatVersion: 1;
  /** What is not known about any of the objects. */
  readonly caveats: readonly Notice[];
  readonly objects: readonly T[];
}

export type BlameReport = Report<Blamed>;
export type WhyReport = Report<Explained>;

export interface RepairReport extends Report<RepairedObject> {
  readonly command: 'takeover' | 'disown' | 'migrate' | 'undo';
  readonly summary: Readonly<Record<RepairedObject['status'], number>>;
  /** Present once something may have been written. */
  readonly undo?: { readonly record: string; readonly command: string };
}

export interface AuditReport {
  readonly formatVersion: 1;
  readonly summary: Readonly<Record<Severity | 'objects' | 'untracked', number>>;
  /** `objects` has all that a caveat is about, of which its message names the first few. */
  readonly caveats: readonly (Notice & { readonly objects?: readonly Identity[] })[];
  /** The kinds that were not audited, and why. For an API that is down, `kind` is its apiVersion. */
  readonly skipped: readonly (Notice & { readonly kind: string })[];
  readonly findings: readonly Finding[];
}

export function redactBlame(report: BlameReport, options: RedactOptions): Redacted<BlameReport> {
  return redactObjects(report, (one: Blamed) => ({ ...one, object: maskValue(one.object, []) as JsonMap }), options);
}

export function redactWhy(report: WhyReport, options: RedactOptions): Redacted<WhyReport> {
  const mask = (one: Explained): Explained => ({
    ...one,
    fields: one.fields.map(({ ifDropped, ...field }) => ({
      ...field,
      value: maskValue(field.value, field.path),
      ifDropped:
        ifDropped?.value === undefined
          ? ifDropped
          : { ...ifDropped, value: maskValue(ifDropped.value, field.path, MASK.after) },
    })),
  });
  return redactObjects(report, mask, options);
}

export function redactRepair(report: RepairReport, options: RedactOptions): Redacted<RepairReport> {
  const mask = ({ nextApply, ...one }: RepairedObject): RepairedObject => ({
    ...one,
    nextApply: nextApply && {
      ...nextApply,
      changes: nextApply.changes.map((change) => maskSides(change, 'before', 'after')),
    },
  });
  return redactObjects(report, mask, options);
}

/** A finding names fields and managers, and never has a value to mask. */
export function redactAudit(report: AuditReport): Redacted<AuditReport> {
  return report as Redacted<AuditReport>;
}
