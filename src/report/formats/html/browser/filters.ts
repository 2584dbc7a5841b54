// The search and the filters, in the form and in the address.
import { all, one } from './dom.ts';

export interface Filters {
  readonly q: string;
  readonly kind: string;
  readonly manager: string;
  /** The titles of the groups that are not ticked. */
  readonly hide: readonly string[];
}

const TEXTS = ['q', 'kind', 'manager'] as const;

export const form = one<HTMLFormElement>('nav form');
const boxes = all<HTMLInputElement>('[name=group]', form);
/** A report of one kind has no choice of kinds. */
const control = (name: string): HTMLInputElement | HTMLSelectElement | null => form.querySelector(`[name=${name}]`);

export function readForm(): Filters {
  const [q = '', kind = '', manager = ''] = TEXTS.map((name) => control(name)?.value);
  return { q, kind, manager, hide: boxes.filter(({ checked }) => !checked).map(({ value }) => value) };
}

export function fillFormFromAddress(): void {
  const address = new URLSearchParams(location.hash.slice(1));
  for (const name of TEXTS) {
    const field = control(name);
    if (field) field.value = address.get(name) ?? '';
    if (field instanceof HTMLSelectElement && field.selectedIndex < 0) field.value = '';
  }
  for (const box of boxes) box.checked = !address.getAll('hide').includes(box.value);
}

export function writeAddress(filters: Filters): void {
  const address = new URLSearchParams(TEXTS.filter((name) => filters[name]).map((name) => [name, filters[name]]));
  for (const title of filters.hide) address.append('hide', title);
  history.replaceState(null, '', `${location.href.split('#')[0]}#${address}`);
}
