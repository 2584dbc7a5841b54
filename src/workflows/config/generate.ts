import { type Notice, FieldwiseError } from '../../model/errors/errors.ts';
import { type Manifest, identityOf, label } from '../../model/object/identity.ts';
import { type ConfigMethod, effectiveConfig } from './effective.ts';
import { type Container, containerError, containersOf, indexStores } from './launch/containers.ts';
import { type Effective, type ResolvedLaunch, type UnknownFilePolicy, resolveLaunch } from './launch/launch.ts';
import { MIMIR } from './mimir.ts';
import { withoutSecrets } from './program.ts';

interface GenerateOptions {
  /** `fail` unless given. */
  readonly unknownFile?: UnknownFilePolicy;
}

/** The effective configuration of one container. */
interface GeneratedConfig extends Effective {
  readonly workload: Manifest;
  readonly container: string;
}

export interface GenerateResult {
  readonly configs: readonly GeneratedConfig[];
  /** About the run as a whole. */
  readonly caveats: readonly Notice[];
}

/** Finds the containers that run Mimir, and the configuration of each. */
export async function generateConfigs(
  manifests: readonly Manifest[],
  method: ConfigMethod,
  { unknownFile = 'fail' }: GenerateOptions = {},
): Promise<GenerateResult> {
  const stores = indexStores(manifests);
  // All launches are resolved first, so that an error in any manifest shows before an image is downloaded.
  const found = manifests
    .flatMap((manifest) => containersOf(manifest, MIMIR))
    .map((container) => ({ container, launch: resolveLaunch(container, stores, MIMIR, unknownFile) }));

  const configs: GeneratedConfig[] = [];
  const caveats: Notice[] = [];
  for (const { container, launch } of found) {
    if (!launch) {
      const message = `${label(identityOf(container.workload.object))}, container ${container.name}: skipped, since its command is not ${MIMIR.program}`;
      caveats.push({ code: 'OTHER_COMMAND', message });
      continue;
    }
    const effective = await effectiveConfig(launch, method, MIMIR).catch((error: unknown) => {
      throw error instanceof FieldwiseError ? located(error, container, launch) : error;
    });
    configs.push({
      workload: container.workload,
      container: container.name,
      config: effective.config,
      caveats: [...launch.caveats, ...effective.caveats].map((one) => ({
        ...one,
        message: withoutSecrets(one.message, launch),
      })),
    });
  }

  const images = new Set(found.flatMap(({ launch }) => launch?.image ?? []));
  if (method.kind !== 'image' && images.size > 1) {
    const message = `one ${method.kind} is used for several images: ${[...images].join(', ')}`;
    caveats.push({ code: 'SEVERAL_IMAGES', message });
  }
  return { configs, caveats };
}

/** Adds the container's name to an error, and the launch's caveats, which may be its cause. */
function located(error: FieldwiseError, container: Container, launch: ResolvedLaunch): FieldwiseError {
  if (error.code === 'PROGRAM_NOT_FOUND' || error.code === 'ENGINE_FAILED') return error;
  const notes = new Set(launch.caveats.map(({ message }) => `Note: ${withoutSecrets(message, launch)}.`));
  const hint = [...(error.hint ? [error.hint] : []), ...notes].join('\n');
  return containerError(container, error.code, withoutSecrets(error.message, launch), hint || undefined);
}
