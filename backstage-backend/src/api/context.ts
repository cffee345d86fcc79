import type { AuditorService, LoggerService } from '@backstage/backend-plugin-api';
import type { PortalRoutes } from '@slipway/core/browser';
import type { Request, Response } from 'express';
import type { Gate } from '../access/gate.ts';
import type { Ownership } from '../access/ownership.ts';
import type { Background } from '../background.ts';
import type { Fleet } from '../clusters/fleet.ts';
import type { Removals } from '../clusters/removals.ts';
import type { LaunchForms } from '../launch/form.ts';
import type { Launcher } from '../launch/launcher.ts';
import type { LaunchStore } from '../launch/store.ts';
import type { PullRequests } from '../pull-requests.ts';
import type { Settings } from '../settings.ts';
import type { Sweep } from '../sweep.ts';

export interface Context {
  auditor: AuditorService;
  background: Background;
  fleet: Fleet;
  gate: Gate;
  forms: LaunchForms;
  launcher: Launcher;
  launches: LaunchStore;
  logger: LoggerService;
  ownership: Ownership;
  pullRequests: PullRequests;
  removals: Removals;
  settings: Settings;
  sweep: Sweep;
}

type ReplyOf<Route> = Route extends { reply: infer Reply } ? Reply : unknown;

/** Typed by the contract, so that the compiler finds a route that is missing or that sends something else. */
export type Handlers = {
  [Name in keyof PortalRoutes]: (request: Request, response: Response<ReplyOf<PortalRoutes[Name]>>) => Promise<void>;
};
