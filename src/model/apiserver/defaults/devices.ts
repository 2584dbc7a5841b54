import type { JsonMap } from '../../object/value.ts';
import { type GroupDefaults, fill } from './fill.ts';

function request(sent: JsonMap): JsonMap {
  const moded = fill(sent, { allocationMode: 'ExactCount' });
  return moded['allocationMode'] === 'ExactCount' ? fill(moded, { count: 1 }) : moded;
}

export const DEVICE_DEFAULTS: GroupDefaults = { ExactDeviceRequest: request, DeviceSubRequest: request };
