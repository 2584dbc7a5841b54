import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { FUNCTIONS } from '../../../src/model/template/functions.ts';
import { parseTemplate } from '../../../src/model/template/parse.ts';
import { renderTemplate } from '../../../src/model/template/render.ts';
import { SPRIG } from '../../../src/model/template/sprig.ts';
import { parseYaml } from '../../../src/model/yaml/read.ts';
import { condaBin } from '../../support/binaries.ts';
import { folder } from '../../support/cli.ts';

const DATA = { s: 'My_app.v2', n: 3, big: 123456789012, l: ['b', 'a', '', 'b'], m: { a: { b: 'c' }, e: '' } };
const dialect = { functions: new Map([...FUNCTIONS, ...SPRIG]), maxWords: 1000 };
const render = (text) => renderTemplate(parseTemplate(text, dialect), structuredClone(DATA), { floats: true });

const TEMPLATES = [
  '{{.n}} {{.big}} {{.big | int}} {{println 1 "a"}}',
  '{{lower .s}} {{upper .s}} {{title "a b-c_d"}} {{kebabcase "FirstName"}} {{snakecase "HTTPServer a-b"}}',
  '{{trim " a "}} {{trimAll "-." "-.a-b."}} {{trimAll "a" "aa"}} {{trimPrefix "My" .s}} {{trimSuffix "v2" .s}} {{nospace "a b"}}',
  '{{contains "app" .s}} {{hasPrefix "x" .s}} {{hasSuffix "2" .s}} {{replace "." "$&" .s}} {{replace "" "-" "ab"}}',
  '{{splitList "." .s}} {{(split "_" .s)._1}} {{join "," .l}} {{cat "a" 1 .gone}} {{quote .s 1 .gone}} {{squote .s}}',
  '{{b64enc "é"}} {{b64dec "w6k="}} {{base "a/b/"}} {{base ""}} {{dir "a/b/c"}} {{dir "a"}} {{clean "a/../../b//c"}} {{ext "a.b/c.d"}}',
  '{{trunc 2 .s}} {{trunc -2 .s}} {{trunc 50 .s}} {{substr 1 4 .s}} {{substr 3 -1 .s}} {{repeat 2 "ab"}}{{nindent 2 "a\\nb"}}',
  '{{regexMatch "^M.*2$" .s}} {{regexFind "[a-z]+" .s}} {{regexFindAll "[a-z]" .s 2}} {{mustRegexMatch "x" .s}}',
  '{{regexReplaceAll "(?P<x>[a-z])_(.)" .s "${2}$x$1y$$"}} {{regexReplaceAll "a*" "baac" "-"}} {{regexReplaceAllLiteral "p" .s "$1"}}',
  '{{semverCompare ">=1.2, <2" "v1.30"}} {{semverCompare ">=1.25.0-0" "1.27.3-gke.1"}} {{semverCompare "^2" "1.0.0"}}',
  '{{default "x" .gone}} {{.m.e | default 1}} {{default 1 .s}} {{coalesce "" 0 "a"}} {{empty .l}} {{ternary 1 2 false}} {{all 1 0}} {{any 1 0}}',
  '{{toJson .m}} {{toJson "<"}} {{toRawJson "<"}} {{toPrettyJson .l}} {{(fromJson "{\\"a\\":[1]}").a}} {{toString .l}} {{kindOf .m}} {{kindIs "slice" .l}}',
  '{{add 1 "2" .n}} {{sub 1 3}} {{mul 2 3}} {{div 7 2}} {{mod 7 2}} {{max 1 5}} {{min 1 5}} {{add1 .n}} {{atoi "x"}} {{int "12"}}',
  '{{first .l}} {{last .l}} {{rest .l}} {{initial .l}} {{reverse .l}} {{compact .l}} {{uniq .l}} {{sortAlpha .l}} {{without .l "b"}}',
  '{{append .l 1}} {{prepend .l 1}} {{concat .l (list 1)}} {{has "a" .l}} {{until 3}} {{deepEqual .m (deepCopy .m)}}',
  '{{dig "a" "b" "x" .m}} {{dig "z" "b" "x" .m}} {{get .m "z"}} {{hasKey .m "e"}} {{keys .m | sortAlpha}} {{pick .m "e"}} {{omit .m "e"}} {{pluck "e" .m}}',
  '{{$d := dict "a" 1 "b"}}{{$_ := set $d "c" 2}}{{$_ = unset $d "a"}}{{$d}}',
  '{{merge (dict "a" (dict "b" 1) "e" "" "f" 1) (dict "a" (dict "b" 2 "c" 3) "e" 4 "f" 5)}} {{mergeOverwrite (dict "a" 1 "b" 1) (dict "a" "" "b" 2)}}',
  '{{range .l}}{{if not .}}{{break}}{{end}}{{if eq . "b"}}{{continue}}{{end}}{{.}}{{end}} {{range $i := 3}}{{$i}}{{end}}',
];

let byHelm;
beforeAll(async () => {
  const chart = folder({
    'Chart.yaml': 'apiVersion: v2\nname: probe\nversion: 1.0.0\n',
    'values.yaml': JSON.stringify(DATA),
    'templates/_all.tpl': TEMPLATES.map((text, index) => `{{define "t${index}"}}${text}{{end}}`).join('\n'),
    'templates/all.yaml': TEMPLATES.map((_, index) => `t${index}: {{include "t${index}" .Values | toJson}}`).join('\n'),
  });
  const helm = join(await condaBin('kubernetes-helm=4.2.0'), 'helm');
  byHelm = parseYaml(execFileSync(helm, ['template', chart], { encoding: 'utf8' }), 'helm');
}, 300_000);

test.each([...TEMPLATES.entries()])('%i: %s gives what it gives in Helm', (index, text) =>
  expect(render(text)).toBe(byHelm[`t${index}`]),
);

test.each([
  '{{$a := repeat 1000 "a"}}{{range 1000}}{{range 1000}}{{$b := lower $a}}{{end}}{{end}}',
  '{{range 9000000000}}{{end}}',
  '{{until 9000000000}}',
  '{{repeat 9000000000 "a"}}',
  '{{indent 9000000000 "a"}}',
  '{{$a := repeat 1000000 "a"}}{{replace "a" $a $a}}',
  '{{$a := repeat 1000000 "a"}}{{regexReplaceAll "a" $a $a}}',
  '{{$a := "a"}}{{range 99}}{{$a = print $a $a}}{{end}}',
  '{{$a := list}}{{range 99}}{{$a = list $a $a}}{{end}}',
  '{{$a := dict}}{{set $a "a" $a}}',
  '{{$a := repeat 1000000 "a"}}{{range 999}}{{$a}}{{end}}',
])('%s is stopped', (text) => expect(() => render(text)).toThrow(/more work|grows past|nested more/));

test.each(['env', 'expandenv', 'getHostByName', 'now', 'randAlpha'])('%s is no function', (name) =>
  expect(() => render(`{{${name} "HOME"}}`)).toThrow('is not a function'),
);
