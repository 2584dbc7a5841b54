// What the last request did, and the ways out of its conflicts.
import { type Notice, describeNotice, describeNotices } from '../../model/errors/errors.ts';
import type { Owner } from '../../model/fields/entries.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { label } from '../../model/object/identity.ts';
import { changeLines } from '../../report/parts/changes.ts';
import { describeOwner } from '../../report/parts/ownership-words.ts';
import { describeRetained } from '../../report/parts/plan-words.ts';
import { describeEffect } from '../../workflows/plan/explain/effects.ts';
import {
  type OwnershipChange,
  type PlannedObject,
  type Way,
  isRefused,
  reallyRestarts,
  podsFail,
} from '../../workflows/plan/result.ts';
import type { Exchange } from '../cluster.ts';
import type { Problem } from '../problems.ts';
import type { Method } from '../request.ts';
import { openWays } from '../ways-out.ts';
import { type Child, button, element, lineElement, ownerChip } from './elements.ts';

export interface OutcomeActions {
  readonly goTo: (line: number) => void;
  readonly takeWay: (way: Way) => void;
}

const METHODS: Readonly<Record<Method, string>> = {
  'server-side': 'a server-side apply',
  'client-side': 'a client-side apply',
  patch: 'a patch',
  scale: 'a patch of the scale',
};

const WAYS: Readonly<Record<Way, readonly [label: string, meaning: string]>> = {
  force: ['Force it', 'Send again with "force conflicts", and take the field.'],
  cede: ['Cede it', 'Remove the field from the manifest, and send again.'],
  share: ['Share it', 'Put the live value in the manifest, and send again.'],
};

const warning = (text: string): HTMLElement => element('p', 'warning', text);
const note = (caveat: Notice): HTMLElement => warning(`Note: ${describeNotice(caveat)}`);

/** `problems` has a list for each result. */
export function outcomeView(
  { request, results, caveats }: Exchange,
  problems: readonly (readonly Problem[])[],
  actions: OutcomeActions,
): HTMLElement[] {
  const how = ` sent ${METHODS[request.method]}${request.force ? ', with "force conflicts"' : ''}.`;
  const cards = results.map((result, index) => resultCard(result, problems[index] ?? [], actions));
  const failed = cards.filter((_card, index) => problems[index]?.length);
  return [
    element('p', '', ownerChip(request.manager), how),
    ...failed,
    ...waysOutView(results, actions),
    ...caveats.map(note),
    ...cards.filter((card) => !failed.includes(card)),
  ];
}

function resultCard(result: PlannedObject, problems: readonly Problem[], { goTo }: OutcomeActions): HTMLElement {
  return element(
    'div',
    problems.length ? 'card failed' : 'card',
    element('p', '', element('code', '', label(result)), ' ', element('strong', '', verdictOf(result))),
    problems.map(({ line, message, details = [] }) =>
      element(
        'div',
        'problem',
        element(
          'p',
          'refused',
          button(`Line ${line}`, 'place', () => goTo(line)),
          ' ',
          message,
        ),
        details.map((text) => element('p', '', text)),
      ),
    ),
    result.warnings.map((notice) => warning(`Warning: ${describeNotice(notice).replace(/^the server warns: /, '')}`)),
    !isRefused(result) && [
      ...result.changes.flatMap((change) => changeLines(change)).map(lineElement),
      ...result.retained.map((field) => warning(`Stays: ${describeRetained(field)}`)),
      ...ownerMoves(result.ownershipChanges),
    ],
    (result.waysOut ?? [])
      .filter(({ outcome }) => outcome === 'refused')
      .map(({ way, errors }) =>
        element('p', 'faint', `"${WAYS[way][0]}" would be refused: ${describeNotices(errors)}`),
      ),
    result.caveats.map(note),
  );
}

function verdictOf(result: PlannedObject): string {
  const { action, changes, ownershipChanges } = result;
  if (action === 'conflict') return 'was refused: it conflicts with another manager';
  if (action === 'invalid') return 'was refused';
  if (action === 'create' || changes.length) {
    const effect = podsFail(result) ? ', but gets no new pods' : reallyRestarts(result) ? ', and its pods restart' : '';
    return `was ${action === 'create' ? 'created' : 'updated'}${effect}`;
  }
  if (action === 'update') return "changed only in kubectl's last-applied annotation";
  if (action === 'unchanged')
    return ownershipChanges.length ? 'has the same values, with other owners' : 'has the same values';
  return 'was not stored: the model cannot tell what a server would do';
}

/** The fields that changed owner, under a heading for each pair of old and new owners. */
function ownerMoves(changes: readonly OwnershipChange[]): HTMLElement[] {
  const chips = (owners: readonly Owner[]): Child[] =>
    owners.length
      ? owners.flatMap(({ manager, operation }, index) => [index > 0 && ' and ', ownerChip(manager), ` (${operation})`])
      : ['nobody'];
  const moves = groupBy(changes, ({ before, after }) =>
    JSON.stringify([before.map(describeOwner), after.map(describeOwner)]),
  );
  return [...moves.values()].map((fields) => {
    const { before, after } = fields[0] as OwnershipChange;
    const heading = element('p', '', 'Changed owner, from ', chips(before), ' to ', chips(after), ':');
    return element(
      'div',
      'move',
      heading,
      fields.map(({ field }) => element('p', 'code', field)),
    );
  });
}

/** The ways out, each with what it did when the model tried it. What all of them do is said once. */
function waysOutView(results: readonly PlannedObject[], { takeWay }: OutcomeActions): HTMLElement[] {
  const inConflict = results.filter(({ waysOut }) => waysOut);
  const ways = openWays(results).map((way) => ({ way, effects: effectsOf(way, inConflict) }));
  const common = (ways[0]?.effects ?? []).filter(
    (text) => ways.length > 1 && ways.every(({ effects }) => effects.includes(text)),
  );
  const list = (lead: Child, effects: readonly string[]): HTMLElement =>
    element(
      'div',
      'effects',
      lead,
      effects.map((text) => element('p', 'code faint', text)),
    );
  const rows = ways.map(({ way, effects }) => {
    const [name, meaning] = WAYS[way];
    const own = list(
      false,
      effects.filter((text) => !common.includes(text)),
    );
    return element(
      'div',
      'way',
      button(name, '', () => takeWay(way)),
      element('div', '', element('p', '', meaning), own),
    );
  });
  return common.length ? [...rows, list('With any of these:', common)] : rows;
}

function effectsOf(way: Way, inConflict: readonly PlannedObject[]): string[] {
  return inConflict.flatMap((result) =>
    (result.waysOut ?? [])
      .filter((one) => one.way === way)
      .flatMap(({ changes, kept, restartsPods }) => [
        ...kept.map(({ field }) => `${field} keeps its live value`),
        ...changes.map(describeEffect),
        ...(restartsPods ? ['pods restart'] : []),
      ])
      .map((text) => (inConflict.length > 1 ? `${label(result)}: ${text}` : text)),
  );
}
