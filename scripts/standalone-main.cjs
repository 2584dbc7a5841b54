// The entry of the standalone program. The name that it is called by says which program it is.
const path = require('node:path');
const { getRawAsset } = require('node:sea');
const { bin, version } = require('../package.json');
const { load } = require('./launcher.cjs');

const called = path.basename(process.argv0).replace(/\.exe$/i, '');
const name = [...Object.keys(bin), 'github-action'].includes(called) && called !== 'fieldwise' ? called : 'cli';

if (name === 'cli' && process.argv.length === 3 && process.argv[2] === '--version') console.log(version);
else void load((file) => Buffer.from(getRawAsset(file))).run(name);
