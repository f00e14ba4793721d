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
export type { Address, Button, OutgoingMessage, Person } from './base/chat.ts';
export type { Json } from './base/json.ts';
export type { Core } from './core.ts';
export type { Command, Feature, Handled, Incoming } from './feature.ts';
export type { Plugin, PluginKit } from './plugins/kit.ts';
export type { Actor } from './session/actor.ts';
export type { Effect, Scope, SessionHooks, Work } from './session/hooks.ts';
export type { Session } from './session/records.ts';
export type { CallScope, Outcome, Risk, Tool } from './session/tool.ts';
export type { Setting } from './settings/setting.ts';
export type { SettingValues } from './settings/settings.ts';
export type { Change } from './store/store.ts';
export type { Text } from './texts/text.ts';
