// The small languages of policies and repositories: bad input is refused in words, and never crashes or hangs.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keyPairWarning } from '../../../src/model/apiserver/warnings/key-pair.ts';
import * as cel from '../../../src/model/cel/index.ts';
import { hasFormat, parseLooseDuration } from '../../../src/model/schema/string-formats.ts';
import { FUNCTIONS } from '../../../src/model/template/functions.ts';
import { SPRIG } from '../../../src/model/template/sprig.ts';
import { formatAddress, parseAddress, parsePrefix } from '../../../src/model/text/go-ip.ts';
import { formatTime, parseDuration, parseTime } from '../../../src/model/text/go-time.ts';
import { escapedPath, parseUrl, queryOf, splitHost } from '../../../src/model/text/go-url.ts';
import { parseRange, parseVersion } from '../../../src/model/text/semver.ts';
import { createTemplates } from '../../../src/workflows/repository/argocd/templates.ts';
import { substitute } from '../../../src/workflows/repository/flux/substitute.ts';
import { alternativesOf, fitsPathGlob } from '../../../src/workflows/repository/glob.ts';
import { SCHEMA, VALUE, expressions } from '../../agreement/fuzz/expressions.ts';
import { garbled, made, resultOrRefusal, runs, survives } from './support.ts';

const ODD = ['\0', '\n', '\ud800', '😀', 'é', '\\', '__proto__', 'constructor', '9'.repeat(30)];

test('a CEL expression is refused, or has a cost and a value', async () => {
  const schema = cel.typeOfSchema(SCHEMA as any, false)!;
  const environment = cel.createEnvironment({ minor: 34, mutates: true }, { self: schema });
  const self = cel.fromSchema(VALUE, SCHEMA as any);
  const words = [
    ...'()[]{}.,?:!-+*/%<"\'`0u'.split(''),
    '"""',
    'r"',
    'b"',
    '\\u',
    '\\777',
    '0x',
    '1e999',
    'null',
    ...ODD,
  ];
  const { seed, numRuns } = runs(300);
  const sources = fc.constantFrom(...expressions(seed, numRuns)).chain((source) => garbled(source, words));
  await survives(fc.oneof(sources, sources, made([...words, 'self', 'has', 'dyn', 'Object'])), 1500, (source) => {
    const program = cel.compile(source, environment);
    if ('error' in program) return expect(program.error).not.toMatch(/\[object |NaN:/);
    expect(program.estimate(SCHEMA as any)).not.toBeNaN();
    expect(program.evaluate({ self }).cost).not.toBeNaN();
  });
});

test("an ApplicationSet's template is refused, or gives a text", async () => {
  const functions = [...FUNCTIONS.keys(), ...SPRIG.map(([name]) => name), 'slugify', 'toYaml', 'fromYaml'];
  const texts = ['', 'a', '(', '%5.2f', '{\\"a\\":1e999}', '__proto__', '\\xff', '>=1'].map((text) => `"${text}"`);
  const values = fc.constantFrom(...texts, ...'. .m .l .gone .big 0 -1 2 1.5 1e9 1e999 nil true (dict)'.split(' '));
  const call = (argument: fc.Arbitrary<string>) =>
    fc
      .tuple(fc.constantFrom(...functions), fc.array(argument, { maxLength: 3 }))
      .map((words) => `(${words.flat().join(' ')})`);
  const blocks =
    '{{- range $i, $v := .l }}{{ if eq $i 0 }}{{ $v | quote }}{{ else with .m }}{{/* a */}}{{ end }}{{ end -}}';
  const templates = fc.oneof(
    { weight: 4, arbitrary: call(fc.oneof(values, values, call(values))).map((one) => `{{${one}}}`) },
    garbled(blocks, [...'{}()|$."`\'-'.split(''), '{{', '}}', '{{break}}', '{{else}}', ...ODD]),
  );
  await survives(fc.tuple(templates, fc.nat(9)), 2000, ([template, dice]) => {
    const row = { m: { a: { b: null } }, l: ['a', 1, null, {}], big: 2n ** 62n };
    expect(createTemplates(dice > 0, [], String).fillText(template, row)).toBeTypeOf('string');
  });
});

test("Flux's substitution is refused, or gives a text", async () => {
  const words = [...'${}:-=#%/^,*?[]a1'.split(''), '${a', '${a:', '${#', ...ODD];
  const texts = fc.oneof(made(words), garbled('${a:=${b:1:2}} ${a//x/y} ${a%%[a-z]*} $${a}', words));
  await survives(fc.tuple(texts, made(words)), 1000, ([text, value]) => {
    expect(substitute(text, () => value)).toBeTypeOf('string');
    expect(substitute(text.split('$').join('$$'), () => value)).toBe(text);
  });
});

test('a glob is refused, or gives an answer', async () => {
  const words = [...'*?[]!^-{},/a'.split(''), '**', ...ODD];
  await survives(fc.tuple(made(words), made(words)), 500, ([glob, path]) => {
    for (const one of alternativesOf(glob)) expect(fitsPathGlob(one, path)).toBeTypeOf('boolean');
    expect(fitsPathGlob(path.replace(/[*?[\\]/g, '\\$&'), path)).toBe(true);
  });
});

const FORMATS = 'date date-time duration uri email hostname ipv4 ipv6 cidr mac uuid isbn creditcard byte'.split(' ');

/** Each reader of a short text, with a sample. */
const READERS: Record<string, [string, (text: string) => unknown]> = {
  address: [
    '2001:db8::ffff:10.0.0.1/64',
    (text) => {
      const address = parsePrefix(text)?.address ?? parseAddress(text);
      if (address) expect(parseAddress(formatAddress(address))).toEqual(address);
    },
  ],
  time: [
    '2024-02-29T23:30:00.25+02:00',
    (text) => {
      const moment = parseTime(text);
      if (moment) expect(parseTime(formatTime(moment))?.nanos).toBe(moment.nanos);
    },
  ],
  duration: ['-1h2.5m3ms', (text) => [parseDuration(text), parseLooseDuration(text)]],
  URL: [
    'https://a:b@[::1%25e]:80/a%2Fb?c=%C3%A9&d#e',
    (text) => [parseUrl(text) ?? []].flat().map((url) => [splitHost(url), escapedPath(url), queryOf(url)]),
  ],
  range: ['>=1.2.3-rc.1, <2 || 3 - 4.x', (text) => parseRange(text)?.(parseVersion(text) ?? parseVersion('1')!)],
  format: ['a.b-1@example.com', (text) => FORMATS.map((format) => hasFormat(text, format))],
  certificate: [
    '-----BEGIN CERTIFICATE-----\nMAwwCjAIAgEBMAMCAQE=\n-----END CERTIFICATE-----\n',
    (text) => {
      const [crt, key] = [text, text.replaceAll('CERTIFICATE', 'PRIVATE KEY')].map((pem) => Buffer.from(pem));
      const data = { 'tls.crt': crt!.toString('base64'), 'tls.key': key!.toString('base64') };
      return keyPairWarning({ type: 'kubernetes.io/tls', data });
    },
  ],
};

test.each(Object.entries(READERS))('a damaged %s is read or passed over', async (_name, [sample, read]) => {
  await survives(garbled(sample, [...'0159:./%-+@[]?#=Zex '.split(''), ...ODD]), 300, read);
});

// A reader that tries each start anew takes minutes here, which is past a test's time limit.
test('no reader stalls on a long run of one word', async () => {
  const environment = cel.createEnvironment({ minor: 34 }, {});
  const readers = [
    ...Object.values(READERS).map(([, read]) => read),
    (text) => cel.compile(text.slice(0, 99_000), environment),
    (text) => createTemplates(true, [], String).fillText(`{{${text}}}`, {}),
    (text) => substitute(`\${a##*b}\${a%*b}\${a#${text.slice(0, 99)}}`, () => text),
    (text) => alternativesOf(text).map((glob) => fitsPathGlob(glob, 'a/b')),
  ];
  for (const word of ['1', ' ', 'a.', '[', '{', '"', '%', ':'])
    for (const read of readers) await resultOrRefusal(() => read(`${word.repeat(20_000)}!`));
});
