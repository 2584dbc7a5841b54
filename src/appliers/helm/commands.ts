import { commandLine } from '../../model/text/shell-line.ts';

/** How the user chose the cluster. A command that a report prints must reach the same one. */
export interface Access {
  readonly kubeconfig?: string;
  readonly context?: string;
}

/** Where a release's records are. */
export interface Location {
  /** The kind of object that holds them: Helm's storage driver. */
  readonly storage: 'Secret' | 'ConfigMap';
  readonly storageNamespace: string;
  readonly access?: Access;
}

/** A command for the namespace and the cluster of a release's records, ready to paste. */
export function commandAt(
  { storage, storageNamespace, access = {} }: Location,
  program: 'helm' | 'kubectl' | 'fieldwise',
  ...words: readonly string[]
): string {
  const { kubeconfig, context } = access;
  const line = commandLine([
    program,
    ...words,
    '-n',
    storageNamespace,
    ...(kubeconfig ? ['--kubeconfig', kubeconfig] : []),
    ...(context ? [program === 'helm' ? '--kube-context' : '--context', context] : []),
  ]);
  return program === 'helm' && storage === 'ConfigMap' ? `HELM_DRIVER=configmap ${line}` : line;
}
