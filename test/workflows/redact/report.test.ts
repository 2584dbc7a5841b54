import { expect, test } from 'vitest';
import { isCredentialName } from '../../../src/workflows/redact/credential-names.ts';
import { redactFileDiff } from '../../../src/workflows/redact/diff.ts';
import { maskNoticeAbout } from '../../../src/workflows/redact/notice.ts';
import { PLAIN_OBJECT, maskForReport, maskTexts } from '../../../src/workflows/redact/report.ts';
import { diffReports, read } from '../../project/hostile/support.ts';
import { deployment } from '../diff/sets.ts';

const masked = (value, kind = 'Widget') => maskForReport(value, ['spec'], { kind, sensitive: false });
const words = (text: string) => text.split(/\s+/);

test.each(
  words(`DB_PASSWORD PGPASSWORD clientSecret client_secret --api-key apiKey GITHUB_TOKEN AWS_SECRET_ACCESS_KEY DB_PASS
    SECRET_KEY_BASE spring.datasource.password MYSQL_PWD API_TOKEN_2 DB_PASSWORD_READONLY client-key-data Authorization
    GITHUB_PAT WG_PSK AUTH_SALT RABBITMQ_ERLANG_COOKIE`),
)('%s names a credential', (name) => expect(isCredentialName(name)).toBe(true));

test.each(
  words(`TOKEN_TTL_SECONDS secretName secretKeyRef passwordFile PASSWORD_MIN_LENGTH existingSecret imagePullSecret key
    topologyKey proxy_pass max_tokens token_url checksum/secret nginx.ingress.kubernetes.io/auth-secret PWD publicKey
    reset-password.html cookie SESSION_COOKIE compat filePat`),
)('%s names none', (name) => expect(isCredentialName(name)).toBe(false));

/** Each `«…»` is what must be masked, and all else must stay. */
test.each([
  'postgres://app:«p@ss/w0rd»@db:5432/shop?sslmode=require',
  'redis://:«s3cret»@cache',
  'jdbc:mysql://db/shop?user=app&password=«s3cret»&ssl=true',
  'Server=db;Password=«s3 cret»;Database=shop',
  'app:«s3cret»@tcp(db:3306)/shop',
  '--password=«two words»',
  '-Xmx1g -Ddb.password=«s3cret» -Ddb.user=app',
  'run --token «s3cret» --port 80 --password "«two words»"',
  'curl -H "Authorization: Bearer «s3cret»" http://api',
  "export API_KEY='«s3cret»'\nexport MODE=fast\n",
  '[db]\r\npassword = «s3 cret»\r\nuser = app\r\n',
  'port 6379\nrequirepass «s3cret»\n',
  '<user>app</user><password>«s3cret»</password>',
  'db: {user: app, password: «s3cret», port: 1}\n',
  'token: |\n  «one\n  two»\nnext: 1\n',
  'password:\n  «s3cret»\nnext: 1\n',
  'env:\n- name: DB_PASSWORD\n  value: «s3cret»\n- name: MODE\n  value: fast\n- value: «x1»\n  name: TOKEN\n',
  'args:\n- --password\n- «s3cret»\n- --port\n',
  'args: ["--password", "«s3cret»", "--port"]\n',
  'password: «${DB_PASSWORD:-s3cret}»\n',
  'secretGenerator:\n- name: a\n  literals:\n  - p=«s3cret»\nconfigMapGenerator:\n- name: b\n  literals:\n  - mode=fast\n',
  'kind: ClusterSecret\ndata:\n  p: «czNjcmV0»\nother: 1\n',
  'a\n-----BEGIN RSA PRIVATE KEY-----\n«MIIE\nabcd»\n-----END RSA PRIVATE KEY-----\nb\n',
  `«${btoa('-----BEGIN PRIVATE KEY-----\nMIIE')}»`,
  `«${btoa('-----BEGIN RSA PRIVATE KEY-----\nMIIE')}»`,
  `«${btoa('-----BEGIN EC PRIVATE KEY-----\nMIIE')}»`,
  `«${btoa('-----BEGIN OPENSSH PRIVATE KEY-----\nMIIE')}»`,
  '{"env":[{"name":"POSTGRES_PASSWORD","value":"«postgres»"}],"name":"postgres"}\n',
  '-----BEGIN CERTIFICATE-----\nMIIE\n-----END CERTIFICATE-----\n',
  'postgres://app:$(DB_PASSWORD)@db/shop',
  'https://example.com:8443/people/@me',
  'registry.example.com/token:1.2@sha256:abcd',
  '--password=$(DB_PASSWORD) --token «$ECRET» --use-token --port=1',
  'password: ${DB_PASSWORD}\ntoken: {{ .Values.token }}\nsecret:\n  name: tls\n',
  '{"auths":{"example.com":{"username":"me","auth":"«bWU6eA==»"}}}',
  'Bearer «abcdefghij0123456789»',
  'an invalid token: try again',
  ...['ghp_', 'github_pat_', 'glpat-', 'xoxb-', 'sk_live_', 'sk-', 'AGE-SECRET-KEY-'].map(
    (prefix) => `use «${prefix}${'Ab1'.repeat(9)}» here`,
  ),
  'sk-learn-model-server-deployment',
  'https://a.example.com/c?sv=1&sig=«abcdefghij0123456789%3D»&sp=r',
  'https://discord.com/api/webhooks/«123/abc-d»',
  'curl -s -u admin:«s3cret» http://api',
  'postgres://app:«$ECRET»@db/shop',
  '[db]\npassword = «$ECRET»\n',
  'connectors:\n- config:\n    clientSecret: $dex.github.clientSecret\n',
  '#!/bin/sh\nexport TOKEN=$OTHER\ncurl -u "$USER:$PASSWORD" http://api\n',
  'args:\n- -uroot\n- -p«s3cret»\ncommand:\n- mysql\n',
  'command: [mysql]\nargs: ["-p«s3cret»", shop]\n',
  'args: [-port=80, -plaintext, -p8080]\n',
  'mysql -h db -uroot -p«s3cret» shop',
  "/usr/bin/mysqldump -u root \\\n  -p'«s3 cret»' shop",
  'sh -c "mariadb-admin ping -p«s3cret»"',
  'command:\n- mysqladmin\n- ping\n- -p«s3cret»\n',
  'test: ["mysqladmin", "-p«s3cret»", "ping"]\n',
  '#!/bin/sh\nmysql -p shop; mysql -P3306 --port=1 -p"$PW"; mysql -p$(cat /a); mysql -p${PW} && mkdir -pv a',
  'find /var/lib/mysql -user mysql -print; docker run --name mysql -p3306:3306 a',
  'chown mysql a\ncp -pr a b',
  `pagerduty_configs:\n- routing_key: «${'a1'.repeat(16)}»\n`,
  `{"routing_key": "«${'R0'.repeat(16)}»"} and more`,
  'routing_key: orders.created\nroutingKey: payments\n',
  'jdbc:oracle:thin:app/«s3cret»@db:1521/shop',
])('in %j', (text) => expect(masked(text.replace(/[«»]/g, ''))).toBe(text.replace(/«[^»]*»/g, '***')));

/** The same for a container. */
test.each([
  { command: ['mysql'], args: ['«-ps3cret»'] },
  { command: ['mysqladmin'], args: ['ping', '-uroot', '«-p1234»'] },
  { image: 'mysql', args: ['«-pc2VjcmV0==»'] },
  { command: ['app', '--password'], args: ['«s3cret»', 'serve'] },
  { command: ['curl'], args: ['-u', '«admin:s3cret»', '-u', 'http://api', '--user', '1000:1000'] },
  { args: ['-port', '80', '-path=/a', '-promscrape.config=a', '-paused=true', '-plaintext', '-pv', '-p8080'] },
  // Kubernetes expands only $(NAME), and Flux only ${NAME}.
  { env: ['«$ECRET»', '«$uper.man»', '$(OTHER)', '${OTHER}'].map((value) => ({ name: 'DB_PASSWORD', value })) },
  { command: ['mysql', '«-p$ECRET»', '-p$(PW)', '--password=«$ECRET»', '--token', '«$ECRET»'] },
  { args: ['host=db password=«$ECRET»'] },
  { command: ['sh', '-c'], args: ['mysql -p$PW && PGPASSWORD=$pw psql && curl -H "Authorization: Bearer $TOKEN" a'] },
  { command: ['sh', '-c', "mysql -p'«$ECRET»'; psql 'postgres://app:«$ECRET»@db'"] },
])('in %j', (container) => {
  const text = JSON.stringify(container);
  expect(masked(JSON.parse(text.replace(/[«»]/g, '')))).toEqual(JSON.parse(text.replace(/«[^»]*»/g, '***')));
});

test('references, switches, paths and names stay', () => {
  const spec = {
    automountServiceAccountToken: false,
    tls: { secret: 'web-tls' },
    data: [{ secretKey: 'password', remoteRef: { key: 'db' } }],
    env: [
      { name: 'DB_PASSWORD', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } },
      { name: 'API_TOKEN', value: '$(OTHER)' },
      { name: 'ALLOW_EMPTY_PASSWORD', value: 'yes' },
      { name: 'GOOGLE_APPLICATION_CREDENTIALS', value: '/var/secrets/key.json' },
    ],
  };
  expect(masked(spec, 'ExternalSecret')).toBe(spec);
});

test.each<(value: string) => object>([
  (value) => ({ env: [{ name: 'ROUTING_KEY', value }] }),
  (value) => ({ command: ['mysql', '-uroot', `-p${value}`] }),
  (value) => ({ args: ['mysqladmin', `-p${value}`, 'ping'] }),
  (value) => ({ command: ['mysql'], args: [`-p${value}`] }),
  (value) => ({ env: [{ name: 'DB_PASSWORD', value: `$${value.toUpperCase()}` }] }),
])('a credential is masked as a change, and in a new object: %#', (container) => {
  const side = (value) => read([deployment('web', container(value.repeat(16)))]);
  for (const before of [
    side('a1'),
    read([deployment('web', { command: ['mysql'], args: ['mysqladmin'] })]),
    read([deployment('other')]),
  ])
    expect(diffReports(before, side('b2')).join()).not.toMatch(/a1a1a1|b2b2b2/i);
});

test('only the credential that changed is shown as changed, also when two swap places', () => {
  expect(maskTexts('token=a1\npassword=b1\n', 'token=a1\npassword=b2\n')).toEqual([
    'token=***\npassword=*** (before)\n',
    'token=***\npassword=*** (after)\n',
  ]);
  const [before, after] = maskTexts('token=a1\ntoken=b1\n', 'token=b1\ntoken=a1\n');
  expect(before).not.toBe(after);
});

test('a changed credential shows in a container that is renamed too', () => {
  const side = (name, value) => read([deployment('web', { name, env: [{ name: 'TOKEN', value }] })]);
  expect(diffReports(side('a', 'one'), side('b', 'two'))[0]).toContain('*** (before) -> *** (after)');
});

test('git is shown a file less its credentials, and none of the data that a separator cut from its Secret', () => {
  const shown = (before, after) => redactFileDiff({ path: 'f', texts: { before, after } }, {}).texts;
  expect(shown('A=1\nTOKEN=x\n', 'A=2\nTOKEN=x\n')).toEqual({ before: 'A=1\nTOKEN=***\n', after: 'A=2\nTOKEN=***\n' });
  expect(shown('data:\n  p: eA==\n', '')).toBeUndefined();
});

test("a server's message loses the credentials that it was sent", () => {
  const notice = { code: 'X', message: 'is refused: "s3cret" is too short', fromServer: true } as const;
  expect(maskNoticeAbout(PLAIN_OBJECT, notice, () => ['s3cret']).message).toBe('is refused: "***" is too short');
});

test.each([
  'token=$A ',
  'token="',
  '://a:',
  'password: |\n',
  '--token ',
  'data:\n',
  'a',
  ' ',
  'value: x, ',
  'curl ',
  'mysql \\\n - ',
  'args: -p',
  'routing_key ',
  ' sk-',
])('a megabyte of %j is searched to its end', (piece) =>
  expect(masked(`${piece.repeat(1e6 / piece.length)}"\n\nx://a:s3cret@b`)).not.toContain('s3cret'),
);
