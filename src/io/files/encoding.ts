/** The text of UTF-8 or UTF-16 bytes, without its byte order mark, and with CRLF as LF. */
export function decode(bytes: Buffer): string {
  const text = utf16Decoder(bytes)?.(bytes) ?? withoutMark(bytes).toString();
  return text.replaceAll('\r\n', '\n');
}

/** The same text in UTF-8, as it arrives. */
export async function* asUtf8(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let convert: ((chunk: Buffer) => Buffer) | undefined;
  for await (const chunk of chunks) {
    if (!convert) {
      const toText = utf16Decoder(chunk);
      convert = (bytes) => (toText ? Buffer.from(toText(bytes)) : bytes);
    }
    yield convert(chunk);
  }
}

/** UTF-8 without its byte order mark. */
export function withoutMark(bytes: Buffer): Buffer {
  return bytes.toString('hex', 0, 3) === 'efbbbf' ? bytes.subarray(3) : bytes;
}

/** Undefined unless a text starts as UTF-16's byte order mark does. Neither of those bytes occurs in UTF-8. */
function utf16Decoder(start: Buffer): ((bytes: Buffer) => string) | undefined {
  if (start[0] !== 0xff && start[0] !== 0xfe) return undefined;
  const decoder = new TextDecoder(start[0] === 0xff ? 'utf-16le' : 'utf-16be');
  return (bytes) => decoder.decode(bytes, { stream: true });
}
