// Prints the bin folder of each conda-forge package, installing it first if need be: conda-bin.ts nodejs=22 flux=2.8.8
import { condaBin } from '../test/support/binaries.ts';
import { inTurns } from '../test/support/in-turns.ts';

console.log((await inTurns(process.argv.slice(2), condaBin, 2)).join('\n'));
