import { join } from 'node:path';
import { condaBin } from '../control-plane.ts';

const VERSIONS = { 3: '3.19.0', 4: '4.2.0' };

export const helmBin = async (version: 3 | 4) => join(await condaBin(`kubernetes-helm=${VERSIONS[version]}`), 'helm');
