import type { HelmPlanReport } from '../../redact/helm.ts';
import type { Redacted } from '../../redact/redacted.ts';
import { describeHook, describeOutcome, describeRelease, describeSpared } from '../helm-words.ts';
import { describeNotice } from '../words.ts';
import { type Line, PLAIN, type Paint, indent, joinBlocks, line } from './lines.ts';
import { renderPlanText } from './plan.ts';

export function renderHelmPlanText(plan: Redacted<HelmPlanReport>, paint: Paint = PLAIN): string {
  const { release, outcome, hooks, leftBehind, rollback } = plan;
  const head = describeRelease(release).map((text, index) => line(text, index ? undefined : 'heading'));
  const errors = outcome.errors.map((error) => line(`error: ${describeNotice(error)}`, 'refused'));
  const notes = [
    ...hooks.map((hook) => line(describeHook(hook), 'faint')),
    ...leftBehind.map((object) => line(describeSpared(object), 'warning')),
  ];
  return [
    joinBlocks(errors.length ? [head, errors] : [head, notes], paint),
    // What is refused as a whole would be said again for each object.
    ...(errors.length ? [] : [renderPlanText({ ...plan, leftBehind: [] }, paint)]),
    joinBlocks([outcomeLines(plan)], paint),
    ...(rollback
      ? [
          joinBlocks([[line('Then --rollback-on-failure starts:', 'heading')]], paint),
          renderHelmPlanText(rollback, paint),
        ]
      : []),
  ].join('\n');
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
