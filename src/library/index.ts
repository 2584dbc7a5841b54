// Everything that `fieldwise` exports. It runs in a browser. What is listed here is kept working in every release.
export { ApiError } from './api-error.ts';
export {
  type ApiServer,
  type ApiServerOptions,
  type Caveat,
  type ObjectName,
  type WriteOptions,
  createApiServer,
} from './api-server.ts';
export type { Cluster } from './cluster.ts';
export {
  type BlameReport,
  type CommonOptions,
  type DiffOptions,
  type DiffReport,
  type LiveOptions,
  type PlanOptions,
  type PlanReport,
  blame,
  diff,
  plan,
} from './commands.ts';
export type { Input, KubernetesObject, SourceText } from './input.ts';
export { type RenderOptions, render } from './render.ts';
export { parse, stringify } from './yaml.ts';
export { FieldwiseError } from '../model/errors/errors.ts';
