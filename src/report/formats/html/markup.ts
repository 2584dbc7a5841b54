import { visible } from '../../parts/printable.ts';

/** HTML that is safe to put in a page. Only `html` makes it. */
export class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export type Content = string | number | Markup | false | undefined | readonly Content[];

/** Besides markup, `::` and `##[` are escaped: a CI system would obey them if the page were printed into its log. */
const SPECIAL = /[&<>"']|:(?=:)|#(?=#)/g;

/** A template in which every value is escaped, unless it is markup already. */
export function html(strings: TemplateStringsArray, ...values: readonly Content[]): Markup {
  return new Markup(strings.reduce((text, part, index) => text + render(values[index - 1]) + part));
}

/** A text of several lines. */
export function preformatted(text: string): Markup {
  return new Markup(`<pre>${text.split(/\r?\n/).map(render).join('\n')}</pre>`);
}

function render(content: Content): string {
  if (content === false || content === undefined) return '';
  if (content instanceof Markup) return content.text;
  if (typeof content === 'object') return content.map(render).join('');
  return visible(String(content)).replace(SPECIAL, (character) => `&#${character.charCodeAt(0)};`);
}
