// The reports and the files that have a JSON Schema, as the types from which it is generated.
import type { ManagerRule } from '../src/appliers/managers/table.ts';
import type { Snapshot } from '../src/cluster/saved/snapshot.ts';
import type { Owner } from '../src/model/fields/entries.ts';
import type { JsonMap } from '../src/model/object/value.ts';
import type { ReleaseParts } from '../src/workflows/helm/result.ts';
import type { Recorded, UndoRecord } from '../src/workflows/ownership/repairs/record.ts';
import type { Plan } from '../src/workflows/plan/result.ts';
import type { StaleRule } from '../src/workflows/redact/rules.ts';

export interface ManagersFile {
  readonly formatVersion: 1;
  readonly managers: readonly ManagerRule[];
}

/** The first line of a snapshot. Each further line is one Kubernetes object. */
export interface SnapshotHeader extends Omit<Snapshot, 'objects'> {
  readonly apiVersion: 'fieldwise/v1';
  readonly kind: 'Snapshot';
  readonly formatVersion: 1;
  readonly objectCount: number;
}

type ManagedFields = readonly (Owner & {
  readonly time?: string;
  readonly fieldsType: 'FieldsV1';
  readonly fieldsV1: JsonMap;
})[];

export interface UndoFile extends Omit<UndoRecord, 'objects'> {
  readonly formatVersion: 1;
  readonly objects: readonly (Omit<Recorded, 'before' | 'after'> & {
    readonly before: ManagedFields;
    readonly after: ManagedFields;
  })[];
}

// Spelled out, since the generator takes the inherited optional members of an Omit for required ones.
export type HelmPlanReport = Omit<Plan, 'leftBehind'> &
  ReleaseParts & {
    readonly kind: 'helm-plan';
    readonly staleRules: readonly StaleRule[];
    readonly rollback?: HelmPlanReport;
  };

export type { HelmStatus } from '../src/workflows/helm/result.ts';
export type { AuditReport, BlameReport, RepairReport, WhyReport } from '../src/workflows/redact/ownership.ts';
export type { PlanReport } from '../src/workflows/redact/plan.ts';
export type { ReviewReport } from '../src/workflows/redact/review.ts';
export type { Diff } from '../src/workflows/diff/diff.ts';
export type { DriftReport } from '../src/workflows/redact/drift.ts';
