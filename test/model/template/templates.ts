// Go templates and their output. template.cluster.test.ts holds every row to Go's own, through kubectl.
export const OBJECT = {
  apiVersion: 'example.com/v1',
  kind: 'Probe',
  metadata: { name: 'web', labels: { 'a.io/b': 'x y', team: 'shop' } },
  spec: { replicas: 3, args: ['p', 'q'], empty: [] },
};

export const TEMPLATES = [
  ['{{.metadata.name}}-{{ .kind }}.yaml', 'web-Probe.yaml'],
  ['{{.metadata.namespace}} {{.gone.deeper}} {{.constructor}}', '<no value> <no value> <no value>'],
  ['{{or .metadata.namespace "none"}} {{and .kind .spec.replicas}} {{not .spec.empty}}', 'none 3 true'],
  ['{{and .gone (index .gone "a") | not}}', 'true'],
  ['{{slice "é😀" 2 (len "é😀")}} {{printf "%.1s" "😀é"}} {{urlquery "é (a)*~"}}', '😀 😀 %C3%A9+%28a%29%2A~'],
  ['{{index .metadata.labels "a.io/b" | urlquery}} {{index . "spec" "args" 1}}', 'x+y q'],
  ['a {{- /* }} */ -}} b {{- -3 }} {{"}}"}} {{`"`}}', 'ab-3 }} "'],
  ['{{if eq .kind "A" "B"}}1{{else if ne .kind "Probe"}}2{{else}}3{{end}}', '3'],
  ['{{with .metadata}}{{.name}}{{$.kind}}{{end}}{{with .gone}}1{{else}}2{{end}}', 'webProbe2'],
  [
    '{{range $k, $v := .metadata.labels}}{{$k}}={{$v}},{{end}}{{range .spec.args}}{{.}}{{end}}',
    'a.io/b=x y,team=shop,pq',
  ],
  ['{{$x := 1}}{{if true}}{{$x = 2}}{{$x := 3}}{{end}}{{$x}}', '2'],
  [
    '{{printf "%s|%03d|%-4s|%.2s|%q|%v|%%" .kind .spec.replicas "a" .kind "b" .spec.args}}',
    'Probe|003|a   |Pr|"b"|[p q]|%',
  ],
  [
    '{{print 1 2 "a" 3}} {{len .spec.args}} {{slice .kind 1 3}} {{lt 1 .spec.replicas}} {{ge "a" "b"}}',
    '1 2a3 2 ro true false',
  ],
  [
    '{{(index . "metadata").name}} {{.metadata.labels}} {{printf "%s" .gone}}',
    'web map[a.io/b:x y team:shop] %!s(<nil>)',
  ],
];
