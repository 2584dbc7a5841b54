/** The base64 of a text's UTF-8 bytes. */
export function encodeBase64(text: string): string {
  return btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(''));
}

/** Decodes base64 into a string with one character for each byte; undefined if the text is not base64. */
export function decodeBytes(base64: string): string | undefined {
  try {
    return atob(base64);
  } catch {
    return undefined;
  }
}

/** Decodes base64 into UTF-8 text. */
export function decodeBase64(base64: string): string | undefined {
  const bytes = decodeBytes(base64);
  return bytes && new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
}
