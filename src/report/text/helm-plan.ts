import type { HelmPlanReport } from '../../workflows/redact/helm.ts';
import type { Redacted } from '../../workflows/redact/redacted.ts';
import type { Digest } from '../digest.ts';
import { describeHook, describeOutcome, describeRelease, describeSpared } from '../helm-words.ts';
import type { Views } from '../render.ts';
import { describeNotice } from '../words.ts';
import { type Line, type Paint, PLAIN, indent, joinBlocks, line } from './lines.ts';
import { digestPlan, renderPlanText } from './plan.ts';

export const HELM_PLAN_VIEWS: Views<HelmPlanReport> = { text: renderHelmPlanText, digest: digestHelmPlan };

const THEN_ROLLBACK = line('Then --rollback-on-failure starts:', 'heading');

export function renderHelmPlanText(plan: Redacted<HelmPlanReport>, paint: Paint = PLAIN): string {
  const { outcome, rollback } = plan;
  return [
    joinBlocks([releaseLines(plan), remarkLines(plan)], paint),
    // What is refused as a whole would be said again for each object.
    ...(outcome.errors.length ? [] : [renderPlanText({ ...plan, leftBehind: [] }, paint)]),
    joinBlocks([outcomeLines(plan)], paint),
    ...(rollback ? [joinBlocks([[THEN_ROLLBACK]], paint), renderHelmPlanText(rollback, paint)] : []),
  ].join('\n');
}

function digestHelmPlan(plan: Redacted<HelmPlanReport>): Digest {
  const { release, rollback } = plan;
  const digest = digestPlan({ ...plan, leftBehind: [] });
  const story = (one: HelmPlanReport): Line[] => [...releaseLines(one), ...remarkLines(one), ...outcomeLines(one)];
  return {
    ...digest,
    title: `fieldwise helm plan ${release.namespace}/${release.name}`,
    summary: `${describeOutcome(plan)[0]} ${digest.summary}`,
    notes: [...story(plan), ...(rollback ? [THEN_ROLLBACK, ...story(rollback)] : []), ...digest.notes],
  };
}

function releaseLines({ release }: HelmPlanReport): Line[] {
  return describeRelease(release).map((text, index) => line(text, index ? undefined : 'heading'));
}

function remarkLines({ outcome: { errors }, hooks, leftBehind }: HelmPlanReport): Line[] {
  if (errors.length) return errors.map((error) => line(`error: ${describeNotice(error)}`, 'refused'));
  return [
    ...hooks.map((hook) => line(describeHook(hook), 'faint')),
    ...leftBehind.map((object) => line(describeSpared(object), 'warning')),
  ];
}

function outcomeLines(plan: HelmPlanReport): Line[] {
  const [verdict = '', ...effects] = describeOutcome(plan);
  const { status, waysOut } = plan.outcome;
  return [
    line(verdict, status === 'deployed' ? undefined : 'refused'),
    ...indent(effects.map((text) => line(text))),
    ...(waysOut.length ? [line('Ways out:', 'heading'), ...indent(waysOut.map((text) => line(text)))] : []),
  ];
}
