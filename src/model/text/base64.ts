/** The base64 of a text's UTF-8 bytes. */
export function encodeBase64(text: string): string {
  return btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(''));
}

/** The bytes that a base64 text stands for, one a character; undefined if it is not base64. */
export function decodeBytes(base64: string): string | undefined {
  try {
    return atob(base64);
  } catch {
    return undefined;
  }
}

/** The same bytes, read as UTF-8. */
export function decodeBase64(base64: string): string | undefined {
  const bytes = decodeBytes(base64);
  return bytes && new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
}
