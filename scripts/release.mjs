// The files of a release.
//   release.mjs archive FROM TO    packs the folder of the host's standalone program into the folder TO
//   release.mjs index FOLDER URL TAG    adds checksums and a krew manifest to the archives, for the repository at URL
import { createHash } from 'node:crypto';
import { createWriteStream, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { dump } from 'js-yaml';
import { packTar } from 'modern-tar/fs';

const { version, description } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));

function refuse(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

/** Platforms have Go's names, which krew selects by. The archive has no links, since krew refuses them. */
async function archive(from, to) {
  const os = process.platform === 'win32' ? 'windows' : process.platform;
  const arch = process.arch === 'x64' ? 'amd64' : process.arch;
  mkdirSync(to, { recursive: true });
  await pipeline(packTar(from), createGzip(), createWriteStream(join(to, `fieldwise-${os}-${arch}.tar.gz`)));
}

function index(folder, repository, tag) {
  // The action finds a release by the version in package.json.
  if (tag !== `v${version}`) refuse(`the tag is ${tag}, but the version in package.json asks for v${version}`);
  const files = readdirSync(folder)
    .filter((name) => /\.(?:tar\.gz|tgz)$/.test(name))
    .sort()
    .map((name) => ({
      name,
      sha256: createHash('sha256')
        .update(readFileSync(join(folder, name)))
        .digest('hex'),
    }));
  const platforms = files.flatMap(({ name, sha256 }) => {
    const [, os, arch] = /^fieldwise-(\w+)-(\w+)\.tar\.gz$/.exec(name) ?? [];
    if (!os) return [];
    const uri = `${repository}/releases/download/${tag}/${name}`;
    return {
      selector: { matchLabels: { os, arch } },
      uri,
      sha256,
      bin: os === 'windows' ? 'fieldwise.exe' : 'fieldwise',
    };
  });
  if (!platforms.length) refuse(`${folder} has no archive of a standalone program`);
  const shortDescription = 'See what an apply will really change';
  const manifest = {
    apiVersion: 'krew.googlecontainertools.github.com/v1alpha2',
    kind: 'Plugin',
    metadata: { name: 'fieldwise' },
    spec: { version: tag, homepage: repository, shortDescription, description, platforms },
  };
  writeFileSync(join(folder, 'checksums.txt'), files.map(({ name, sha256 }) => `${sha256}  ${name}\n`).join(''));
  writeFileSync(join(folder, 'fieldwise.yaml'), dump(manifest, { lineWidth: -1 }));
}

const [command, ...args] = process.argv.slice(2);
if (command === 'archive' && args.length === 2) await archive(...args);
else if (command === 'index' && args.length === 3) index(...args);
else refuse('usage: release.mjs archive FROM TO, or release.mjs index FOLDER URL TAG');
