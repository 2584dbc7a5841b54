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
export {
  type BlameReport,
  type Cluster,
  type CommonOptions,
  type DiffOptions,
  type DiffReport,
  type DriftOptions,
  type DriftReport,
  type LiveOptions,
  type PlanOptions,
  type PlanReport,
  type RenderOptions,
  type ValidateOptions,
  blame,
  diff,
  drift,
  plan,
  render,
  validate,
} from './commands.ts';
export { type Input, type KubernetesObject, type SourceText, parse, stringify } from './input.ts';
export { FieldwiseError } from '../model/errors/errors.ts';
