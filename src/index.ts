// The types that a plugin is written against. Everything that it needs at run time is handed to it: see `PluginKit`.
export type {
  Adapter,
  AdapterHost,
  Attachment,
  DeliveryFailure,
  Health,
  Inbound,
  InboundMessage,
  Preview,
} from './adapters/adapter.ts';
export type { Address, Button, OutgoingMessage, Person } from './chat.ts';
export type { Risk } from './config/config.ts';
export type { Setting } from './config/settings/setting.ts';
export type { SettingValues } from './config/settings/settings.ts';
export type { Core } from './core.ts';
export type { Command, Feature, Handled, Incoming } from './feature.ts';
export type { Plugin, PluginKit } from './features/plugins/kit.ts';
export type { Actor } from './session/actor.ts';
export type { SessionHooks } from './session/hooks.ts';
export type { Session } from './session/records.ts';
export type { Effect, Scope } from './session/scope.ts';
export type { CallScope, Outcome, Tool } from './session/tool.ts';
export type { Work } from './session/work.ts';
export type { Change } from './store/store.ts';
export type { Json } from './util/json.ts';
export type { Text } from './util/text.ts';
