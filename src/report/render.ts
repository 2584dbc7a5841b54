import type { Redacted } from '../workflows/redact/redacted.ts';
import { renderAnnotations } from './annotations.ts';
import { renderData } from './data.ts';
import type { Digest } from './digest.ts';
import type { Format } from './formats.ts';
import { renderHtml } from './html/page.ts';
import { renderMarkdown } from './markdown.ts';
import { type Paint, PLAIN } from './text/lines.ts';

/** The two things that one kind of report must supply in order to have every format. */
export interface Views<T> {
  readonly text: (result: Redacted<T>, paint: Paint) => string;
  readonly digest: (result: Redacted<T>) => Digest;
}

export function render<T extends object>(
  result: Redacted<T>,
  { text, digest }: Views<T>,
  format: Format,
  { maxLength, paint = PLAIN }: { readonly maxLength?: number; readonly paint?: Paint } = {},
): string {
  switch (format) {
    case 'text':
      return text(result, paint);
    case 'json':
    case 'yaml':
      return renderData(result, format);
    case 'markdown':
      return renderMarkdown(digest(result), maxLength);
    case 'github':
      return renderAnnotations(digest(result));
    case 'html':
      return renderHtml(digest(result));
  }
}
