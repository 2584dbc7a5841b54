// Seeded CEL expressions about one object. Most are well typed; one operand in fifty is of some other type.
import fc from 'fast-check';

const text = { type: 'string', maxLength: 40 };
const integer = { type: 'integer' };
const listOf = (items: object, more = {}) => ({ type: 'array', maxItems: 5, items, ...more });
const port = {
  type: 'object',
  required: ['name'],
  properties: {
    name: text,
    port: integer,
    tags: listOf({ type: 'string', maxLength: 7 }),
    note: { type: 'string', maxLength: 300 },
  },
};

export const SCHEMA = {
  type: 'object',
  properties: {
    i: integer,
    d: { type: 'number' },
    b: { type: 'boolean' },
    s: text,
    absent: text,
    namespace: text,
    'a-b': { type: 'string', enum: ['on', 'offline'] },
    empty: { ...text, nullable: true },
    either: { 'x-kubernetes-int-or-string': true, maxLength: 9 },
    wait: { type: 'string', format: 'duration' },
    at: { type: 'string', format: 'date-time' },
    blob: { type: 'string', format: 'byte', maxLength: 20 },
    ints: listOf(integer),
    set: listOf(text, { 'x-kubernetes-list-type': 'set' }),
    ports: listOf(port, { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] }),
    labels: { type: 'object', maxProperties: 4, additionalProperties: text },
  },
};

export const VALUE = {
  i: 7,
  d: 2,
  b: true,
  s: 'Añb c😀,a',
  namespace: 'prod',
  'a-b': 'on',
  empty: null,
  either: '50%',
  wait: '1d',
  at: '2024-02-29T23:30:00.25+02:00',
  blob: 'aGk=',
  ints: [3, 1, 2],
  set: ['b', 'a'],
  ports: [
    { name: 'web', port: 80, tags: ['a', 'x'] },
    { name: 'a', note: 'n' },
  ],
  labels: { a: 'b' },
};

const quoted = (...texts: string[]) => texts.map((one) => `'${one}'`).join(' ¦ ');

/** For each sort of expression, its leaves and its other forms. `<sort>` stands for an operand. */
const GRAMMAR: Record<string, [leaves: string, forms?: string]> = {
  bool: [
    'true ¦ false ¦ self.b ¦ has(self.absent) ¦ has(self.empty) ¦ has(self.labels.a) ¦ has(self.ports[1].port) ¦ has(self.?labels.z)',
    `<bool> && <bool> ¦ <bool> || <bool> ¦ !<bool> ¦ <int> < <int> ¦ <int> >= <double> ¦ <uint> > <int> ¦ <string> <= <string> ¦ <string> == <string>
    ¦ <dyn> == <dyn> ¦ <dyn> != <int> ¦ <dyn> < <dyn> ¦ <strings> == <strings> ¦ <ints> != <ints> ¦ <ports> == <ports> ¦ <map> == <map> ¦ <time> < <time> ¦ <duration> > <duration>
    ¦ <int> in <ints> ¦ <uint> in [2u, 3u] ¦ <string> in <strings> ¦ <string> in <map> ¦ <dyn> in <dyn> ¦ <string>.contains(<string>) ¦ <string>.startsWith(<string>) ¦ <string>.endsWith(<string>)
    ¦ <string>.matches(<pattern>) ¦ matches(<string>, <pattern>) ¦ <ints>.all(x, x > <int>) ¦ <strings>.exists(x, x == <string>) ¦ <ints>.exists_one(x, 6 / (x - 1) > <int>)
    ¦ <ints>.existsOne(i, x, <bool>) ¦ <map>.all(k, k.contains(<string>)) ¦ <map>.exists(k, v, v.matches(<pattern>)) ¦ <strings>.all(i, v, i < size(v)) ¦ <dyn>.all(x, <bool>)
    ¦ <ports>.all(p, p.tags.all(t, t != p.note)) ¦ <ports>.exists(p, p.name.contains(<string>)) ¦ <ports>.all(p, <ports>.exists_one(q, p.name == q.name))
    ¦ <ints>.isSorted() ¦ <strings>.isSorted() ¦ sets.contains(<ints>, <ints>) ¦ sets.equivalent(<strings>, <strings>) ¦ sets.intersects(<strings>, <strings>)
    ¦ <optional>.hasValue() ¦ <optional> == <optional> ¦ type(<dyn>) == string ¦ type(<optional>) == optional_type ¦ type(<dyn>) == type(<int>) ¦ bool(<string>) ¦ isURL(<urlText>) ¦ <url> == <url> ¦ isIP(<ipText>) ¦ isCIDR(<cidrText>)
    ¦ ip.isCanonical(<ipText>) ¦ <ip>.isLoopback() ¦ <ip>.isGlobalUnicast() ¦ <ip>.isLinkLocalUnicast() ¦ <ip>.isLinkLocalMulticast() ¦ <ip>.isUnspecified() ¦ <ip> == <ip> ¦ <cidr> != <cidr>
    ¦ <cidr>.containsIP(<ip>) ¦ <cidr>.containsIP(<ipText>) ¦ <cidr>.containsCIDR(<cidr>) ¦ <cidr>.containsCIDR(<cidrText>) ¦ isQuantity(<quantityText>) ¦ <quantity>.isInteger()
    ¦ <quantity> == <quantity> ¦ <quantity>.isLessThan(<quantity>) ¦ isSemver(<semverText>) ¦ isSemver(<semverText>, true) ¦ <semver>.isGreaterThan(<semver>) ¦ <semver> == <semver>
    ¦ format.uri().validate(<urlText>).hasValue() ¦ format.named(<string>).hasValue()`,
  ],
  int: [
    '0 ¦ 1 ¦ 2 ¦ -1 ¦ 0x10 ¦ 9223372036854775807 ¦ -9223372036854775808 ¦ self.i ¦ self.ports[0].port ¦ self.ports[1].port',
    `<int> + <int> ¦ <int> - <int> ¦ <int> * <int> ¦ <int> / <int> ¦ <int> % <int> ¦ -<int> ¦ <bool> ? <int> : <int> ¦ size(<string>) ¦ <ints>.size() ¦ size(<map>) ¦ size(<bytes>) ¦ size(<dyn>)
    ¦ int(<double>) ¦ int(<string>) ¦ int(<uint>) ¦ int(<time>) ¦ int(<dyn>) ¦ <ints>[<int>] ¦ <ints>.sum() ¦ <ints>.min() ¦ <ints>.indexOf(<int>) ¦ <strings>.lastIndexOf(<string>)
    ¦ <string>.indexOf(<string>) ¦ <string>.indexOf(<string>, <int>) ¦ <string>.lastIndexOf(<string>) ¦ <string>.lastIndexOf(<string>, <int>) ¦ <time>.getDayOfYear() ¦ <time>.getHours(<zone>)
    ¦ <time>.getDayOfWeek(<zone>) ¦ <time>.getMilliseconds() ¦ <duration>.getMinutes() ¦ <duration>.getMilliseconds() ¦ <ip>.family() ¦ <cidr>.prefixLength() ¦ <quantity>.asInteger() ¦ sign(<quantity>)
    ¦ <quantity>.compareTo(<quantity>) ¦ <semver>.compareTo(<semver>) ¦ <semver>.minor() ¦ <ints>[?<int>].orValue(<int>) ¦ <ints>.last().value()`,
  ],
  uint: [
    '0u ¦ 3u ¦ 18446744073709551615u',
    '<uint> + <uint> ¦ <uint> - <uint> ¦ <uint> % <uint> ¦ uint(<int>) ¦ uint(<double>) ¦ uint(<string>)',
  ],
  double: [
    '0.0 ¦ -0.5 ¦ 2.5 ¦ 1234567.125 ¦ 1e-7 ¦ 1e100 ¦ self.d',
    '<double> + <double> ¦ <double> / <double> ¦ <double> * <double> ¦ double(<int>) ¦ double(<string>) ¦ <quantity>.asApproximateFloat() ¦ [<double>, <double>].max()',
  ],
  string: [
    `${quoted('', 'a', 'b', ',', '12', '-1.5e3', 'true', ' é\\t', '😀', 'uuid')} ¦ r'\\d' ¦ """a"b""" ¦ self.s ¦ self.absent ¦ self.empty ¦ self.namespace ¦ self.__namespace__ ¦ self.a__dash__b ¦ self.labels.a`,
    `<string> + <string> ¦ <bool> ? <string> : <string> ¦ string(<int>) ¦ string(<double>) ¦ string(<bytes>) ¦ string(<time>) ¦ string(<duration>) ¦ string(<dyn>) ¦ string(<ip>) ¦ string(<cidr>)
    ¦ <string>.charAt(<int>) ¦ <string>.lowerAscii() ¦ <string>.upperAscii() ¦ <string>.trim() ¦ <string>.substring(<int>) ¦ <string>.substring(<int>, <int>) ¦ <string>.replace(<string>, <string>)
    ¦ <string>.replace(<string>, <string>, <int>) ¦ <strings>.join() ¦ <strings>.join(<string>) ¦ <strings>[<int>] ¦ <strings>.max() ¦ <map>[<string>] ¦ <ports>[<int>].name ¦ <string>.find(<pattern>) ¦ strings.quote(<string>)
    ¦ '%s %d'.format([<dyn>, <int>]) ¦ '%.2f %f'.format([<double>, <double>]) ¦ '%e'.format([<double>]) ¦ '%x%b%o'.format([<string>, <bool>, <int>]) ¦ <optional>.value() ¦ <optional>.orValue(<string>)
    ¦ <url>.getScheme() ¦ <url>.getHost() ¦ <url>.getHostname() ¦ <url>.getPort() ¦ <url>.getEscapedPath() ¦ '%s'.format([<url>.getQuery()])`,
  ],
  bytes: ["b'a' ¦ b'\\303\\xa9' ¦ self.blob", '<bytes> + <bytes> ¦ bytes(<string>)'],
  duration: [
    "duration('90m') ¦ duration('-1.5s') ¦ duration('1ns') ¦ self.wait",
    '<duration> + <duration> ¦ <time> - <time> ¦ duration(<string>) ¦ [<duration>].sum()',
  ],
  time: [
    "timestamp('1969-12-31T23:59:59.5Z') ¦ timestamp('9999-12-31T23:00:00Z') ¦ self.at",
    '<time> + <duration> ¦ <time> - <duration> ¦ timestamp(<int>)',
  ],
  ints: [
    '[] ¦ [1, 2] ¦ self.ints',
    '[<int>, <int>] ¦ <ints> + <ints> ¦ <ints>.map(x, x * <int>) ¦ <ints>.filter(x, x > <int>) ¦ <strings>.map(x, <bool>, size(x)) ¦ <ints>.transformList(i, v, i + v) ¦ <bool> ? <ints> : <ints>',
  ],
  strings: [
    "['a', 'b'] ¦ self.set ¦ self.ports[0].tags",
    `[<string>] ¦ [?<optional>, <string>] ¦ <strings> + <strings> ¦ <string>.split(<string>) ¦ <string>.split(<string>, <int>) ¦ <string>.findAll(<pattern>) ¦ <string>.findAll(<pattern>, <int>)
    ¦ <ports>.map(p, p.name) ¦ <strings>.filter(x, x != <string>) ¦ <strings>.map(x, x + <string>) ¦ [<optional>].unwrapOpt() ¦ <format>.validate(<nameText>).orValue([])`,
  ],
  ports: ['self.ports ¦ [self.ports[1], self.ports[0]]', '<ports> + <ports> ¦ <ports>.filter(p, has(p.port))'],
  map: [
    "{'a': 'b'} ¦ self.labels",
    "{<string>: <string>} ¦ {?'k': <optional>} ¦ <map>.transformMap(k, v, k + v) ¦ <strings>.transformMapEntry(i, v, {v: <string>})",
  ],
  optional: [
    'optional.none() ¦ self.?s ¦ self.?absent ¦ self.?labels.a ¦ self.ports[?1].note',
    'optional.of(<string>) ¦ optional.ofNonZeroValue(<string>) ¦ <map>[?<string>] ¦ <strings>.first() ¦ <optional>.or(<optional>) ¦ <optional>.optMap(v, v + <string>) ¦ <optional>.optFlatMap(v, <map>[?v])',
  ],
  dyn: [
    'self.either ¦ dyn(null)',
    'dyn(<int>) ¦ dyn(<uint>) ¦ dyn(<double>) ¦ dyn(<string>) ¦ dyn(<ints>) ¦ dyn(<map>) ¦ dyn(<duration>) ¦ <dyn> + <dyn> ¦ <dyn>[<dyn>] ¦ <dyn>.a',
  ],
  url: ['url(<urlText>)'],
  ip: ['ip(<ipText>)', '<cidr>.ip()'],
  cidr: ['cidr(<cidrText>)', '<cidr>.masked()'],
  quantity: ['quantity(<quantityText>)', '<quantity>.add(<quantity>) ¦ <quantity>.sub(<int>)'],
  semver: ['semver(<semverText>) ¦ semver(<semverText>, true)'],
  format: [
    'dns1123Label dns1123Subdomain dns1035Label qualifiedName dns1123LabelPrefix labelValue uuid byte date datetime'
      .split(' ')
      .map((name) => `format.${name}()`)
      .join(' ¦ '),
  ],
  pattern: [`${quoted('a', '^[a-z]+$', '(?i)A.', 'b*', '[[:alpha:]]', '\\\\pL+', '(', '')} ¦ self.s`],
  zone: [quoted('UTC', 'Asia/Kathmandu', 'America/New_York', '-08:30', 'Nowhere')],
  nameText: [
    quoted(
      '',
      'a',
      'a.b',
      'A_',
      '1a-',
      'a/b',
      '/b',
      'a/b/c',
      'x'.repeat(64),
      'aGk=',
      '2023-02-29',
      '2024-02-29T10:00:00Z',
      '123e4567e89b12d3a456426614174000',
    ),
  ],
  urlText: [
    quoted(
      'https://a.example:8443/p q?x=1&x=%20&y#f',
      '/path',
      'a/b',
      'HTTP://u:p@[::1]:80/a%2Fb',
      'mailto:a@b',
      'http://a b/',
      'http://a:x',
      '//a/b',
      'http://a/%zz',
      '',
      'http://a#f',
      'https://é.example/é?a;b=1',
    ),
  ],
  ipText: [
    quoted(
      '10.0.0.1',
      '127.0.0.1',
      '0.0.0.0',
      '010.0.0.1',
      '224.0.0.9',
      '255.255.255.255',
      '::',
      '::1',
      'fe80::1',
      'fe80::1%eth0',
      'FF02::1',
      '::ffff:1.2.3.4',
      '1:0:0:2:0:0:0:3',
      '1:2:3:4:5:6:7::',
      '64:ff9b::1.2.3.4',
      '1.2.3',
    ),
  ],
  cidrText: [
    quoted('10.0.0.0/8', '10.1.2.3/16', '0.0.0.0/0', '10.0.0.0/33', '10.0.0.0/08', 'fe80::/10', '::1/128', '10.0.0.1'),
  ],
  quantityText: [
    quoted(
      '1',
      '1000m',
      '1.0',
      '1.5Gi',
      '2Ki',
      '1Ti',
      '1Pi',
      '-3k',
      '1e3',
      '1E',
      '0.1n',
      '9223372036854775807',
      '0',
      '.5',
      '+',
      '1K',
      ' 1',
      '',
      'Mi',
    ),
  ],
  semverText: [
    quoted(
      '1.2.3',
      '1.2.3-rc.1',
      '1.2.3-rc.a+b',
      '1.2.3-1',
      '1.10.0',
      'v1.2',
      '01.02.03',
      '1',
      '1.2-a',
      '1.2.3-01',
      '1.2.3+',
    ),
  ],
};

const RESULTS = [
  'bool',
  'bool',
  'bool',
  'bool',
  'int',
  'int',
  'string',
  'string',
  'string',
  'strings',
  'ints',
  'map',
  'uint',
  'double',
  'time',
  'dyn',
];
const choicesIn = (list: string) => list.split(/\s*¦\s*/);

/** The same seed gives the same expressions. */
export function expressions(seed: number, count: number): string[] {
  const dice = fc.sample(fc.noBias(fc.nat(1_000_000)), { seed, numRuns: count * 60 });
  let thrown = 0;
  const below = (limit: number) => dice[thrown++ % dice.length]! % limit;
  const pick = (choices: string[]) => choices[below(choices.length)]!;
  const grow = (sort: string, depth: number): string => {
    const [leaves, forms] = GRAMMAR[sort]!;
    return pick(choicesIn(forms && depth > 0 ? forms : leaves)).replace(/<([a-zA-Z]+)>/g, (_, inner: string) => {
      const operand = grow(below(50) ? inner : pick(RESULTS), depth - 1 - below(2));
      return /^[-!]| [-+*/%?<>=!&|i]/.test(operand) ? `(${operand})` : operand;
    });
  };
  return Array.from({ length: count }, () => grow(pick(RESULTS), 1 + below(3)));
}
