// Prints the bin folder of a conda-forge package, installing it first if need be: conda-bin.ts nodejs=22
import { condaBin } from '../test/support/binaries.ts';

console.log(await condaBin(process.argv[2] ?? ''));
