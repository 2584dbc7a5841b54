// Installs the development dependencies when they are missing, then builds. It imports nothing that needs installing.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (!existsSync(new URL('../node_modules/esbuild', import.meta.url))) {
  // Under `npm install --global`, npm would pass its own settings on and install these globally too.
  const env = { ...process.env, npm_config_global: 'false', npm_config_location: 'project' };
  delete env.npm_config_prefix;
  // npm refuses `--allow-scripts` in a project.
  delete env.npm_config_allow_scripts;
  execSync('npm ci --include=dev --ignore-scripts', { cwd: new URL('..', import.meta.url), env, stdio: [0, 2, 2] });
}
await import('./build.mjs');
