// The elements that the views are made of. Strings become text nodes, so a user's text is never read as HTML.
import type { Line } from '../../report/parts/lines.ts';

export type Child = Node | string | false | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: readonly (Child | readonly Child[])[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), { className });
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

export function button(label: string, className: string, onClick: () => void): HTMLButtonElement {
  return Object.assign(element('button', className, label), { type: 'button', onclick: onClick });
}

export function lineElement({ text, tone = 'faint' }: Line): HTMLElement {
  return element('p', `code ${tone}`, text);
}

const HUES = [215, 30, 150, 285, 345, 185, 75, 250];
/** In the order of first appearance, so that each manager keeps its colour. */
const managers: string[] = [];

export function ownerChip(manager: string): HTMLElement {
  if (!managers.includes(manager)) managers.push(manager);
  const chip = element('span', 'owner', manager);
  chip.style.setProperty('--hue', String(HUES[managers.indexOf(manager) % HUES.length]));
  return chip;
}
