/** Text for a URL or a header's name. The round trip replaces lone surrogates, which cannot be escaped. */
export function percentEncoded(text: string): string {
  return encodeURIComponent(Buffer.from(text).toString());
}
