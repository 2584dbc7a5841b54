export function all<T extends HTMLElement = HTMLElement>(selector: string, root: ParentNode = document): T[] {
  return [...root.querySelectorAll<T>(selector)];
}

export function one<T extends HTMLElement = HTMLElement>(selector: string, root: ParentNode = document): T {
  const found = root.querySelector<T>(selector);
  if (found) return found;
  throw new Error(`the page has no ${selector}`);
}

export function show(element: HTMLElement, shown: boolean): void {
  if (element.hidden === shown) element.hidden = !shown;
}

/** Unfolds an element and all that it lies in. */
export function unfold(element: Element | null): void {
  for (let next = element; next; next = next.parentElement) if (next instanceof HTMLDetailsElement) next.open = true;
}
