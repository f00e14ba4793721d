// What the JSON API answers. The page imports these too, so nothing here may need Node.

import type { Styled } from '../adapters/markdown/styled.ts';
import type { Address, Button, Person } from '../chat.ts';
import type { Language, Text } from '../util/text.ts';

/** Newest first. `next` is the `cursor` of the page after this one. */
export interface Page<Item> {
  items: Item[];
  next?: string;
}

export interface Refusal {
  error: Text;
}

export interface Done {
  reply: Text;
  /** The press reached the bot, which turned it down. */
  refused?: boolean;
}

export interface Named {
  id: string;
  name: string;
}

export interface Tokens {
  /** What was read from or written to the cache is part of it. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface PlatformHealth {
  platform: string;
  state: 'connecting' | 'up' | 'down';
  detail?: string;
}

export interface Overview {
  language: Language;
  /** Empty while no model is connected. */
  model: string;
  openCards: number;
  failedDeliveries: number;
  delayedChats: number;
  deadLetters: number;
  platforms: PlatformHealth[];
  /** The names that Errand gave its own chats and people, by their ids. */
  ownNames: Record<string, Text>;
}

export type Waiting = 'approval' | 'question';
export type State = 'idle' | 'active' | 'completed' | 'error' | 'stopped';

export interface SessionNode extends Named {
  /** `chat`, `subtask`, `workflow` or `mcp`. */
  kind: string;
  parentId?: string;
  /** The address of the chat at its root. */
  address: Address;
  state: State;
  label?: string;
  /** It, or something under it, has an open card of this kind. */
  waitingFor?: Waiting;
  hasChildren: boolean;
  /** A subtask, workflow or shell job is running under it. */
  hasActiveChildren: boolean;
  createdAt: number;
  updatedAt: number;
}

export interface SessionDetail extends SessionNode {
  /** From the chat down to its parent. */
  ancestors: Named[];
  model: string;
  cards: OpenCard[];
  /** `reason` is what its parent's model was told, and `why` says it for people. */
  subtask?: { task: string; agent: string; result?: Styled; reason?: string; why?: Text; takesFollowUps: boolean };
  workflow?: { description: string; script: string; result?: string; notes: { at: number; text: string }[] };
}

export type ChatLine = Named & { address: Address };

export interface ChatList {
  items: ChatLine[];
  /** More chats match than are listed. */
  truncated: boolean;
}

/** A part of what the model read. `frame` is the innermost one round it, such as `quote` or `result`. */
export interface Part {
  frame: string;
  text: string;
}

export type TimelineEvent =
  | { type: 'input'; source: string; people: Named[]; parts: Part[]; unread?: true }
  | { type: 'note'; parts: Part[] }
  | { type: 'reply'; model: string; text: Styled; usage: Tokens }
  | { type: 'call'; call: string; name: string; input: string }
  | { type: 'held' | 'parked' | 'detached'; call: string }
  | { type: 'cleared'; call: string; people: Named[] }
  | { type: 'result'; call: string; text: string; outcome: 'ok' | 'error' | 'refused' | 'stopped' }
  | { type: 'failed'; reason: Text }
  | { type: 'stopped'; by?: string }
  | { type: 'checkpoint' | 'rewound' };

export type TimelineItem = TimelineEvent & {
  key: string;
  at: number;
  /** The call that this is a step of, if that lies on an older page. */
  of?: { name: string; input: string };
};

export interface Bar {
  key: string;
  name: string;
  /** Absent once the session is gone. */
  sessionId?: string;
  kind: string;
  phase?: string;
  depth: number;
  state: State;
  startedAt: number;
  endedAt?: number;
}

export interface TimeChart {
  now: number;
  bars: Bar[];
}

export interface OpenCard {
  id: string;
  sessionId: string;
  kind: Waiting;
  text: Text;
  attachment?: string;
  choices: { id: string; label: Text }[];
  /** A question is for those who were asked. */
  answerable: boolean;
  createdAt: number;
  expiresAt: number;
}

export interface NoteLine {
  id: string;
  text: string;
  authors: Named[];
  /** A `person`'s note is known in each of her DMs. */
  audience: 'person' | 'group';
  chat: Named;
  at: number;
}

export interface GrantLine {
  id: string;
  allows: Text;
  /** The chat, task or schedule that it is for. */
  holder: Text;
  chat: Named;
  giver: Named;
  createdAt: number;
}

export interface AuditLine {
  id: number;
  at: number;
  chat: Named;
  cardId: string;
  event: string;
  people: Named[];
  /** In English, and as `text` in every language. */
  detail: string;
  text: Text;
}

export interface RunningTask extends Named {
  /** `turn` for a chat's own turn, whose id is the chat's. Otherwise `subtask`, `job` or `workflow`. */
  kind: string;
  chat: Named & { address: Address };
  /** 0 for the chat's own. Each parent comes before its children. */
  depth: number;
  people: Named[];
  startedAt: number;
  detail?: string;
  waitingFor?: Waiting;
}

export interface Tasks {
  now: number;
  items: RunningTask[];
  /** More chats are at work than are listed. */
  truncated: boolean;
}

export interface ScheduleLine {
  id: string;
  kind: 'job' | 'loop' | 'reminder' | 'watch' | 'hook';
  session: Named;
  text: string;
  /** The address or command that a watch looks at. */
  source?: string;
  /** Its cron expression, interval or time, as an edit takes it. */
  when?: string;
  /** Absent if it runs once. */
  until?: string;
  paused: boolean;
  timing: Text;
  person: Named;
  nextAt?: number;
}

export interface PersonLine extends Named {
  handle?: string;
  owner: boolean;
  level: number;
  /** The levels that hold in one group. */
  places: (Named & { level: number })[];
}

export type LayerName = 'global' | 'platform' | 'type' | 'place' | 'session';

export interface SettingLine {
  key: string;
  help: Text;
  expects: Text;
  choices?: readonly string[];
  /** The value in force, and the layer that it comes from. */
  shown: Text;
  source: LayerName | 'parent' | 'default';
  /** What each layer holds, as one would type it. */
  values: Partial<Record<LayerName, string>>;
}

export interface SettingsView {
  /** The session's, if one was asked for. */
  name?: string;
  layers: LayerName[];
  items: SettingLine[];
}

/** `cost` is in US dollars. `unpriced` says that it lacks some calls, whose price is unknown. */
export type Spending = Tokens & { calls: number; cost: number; unpriced: boolean };

export interface UsageView {
  /** Since each chat's own midnight. */
  today: Spending;
  /** Oldest first, by each chat's own dates. */
  days: (Spending & { day: string })[];
  models: (Spending & { model: string })[];
  modelsToday: (Spending & { model: string })[];
  chatsToday: (Named & Spending & { tokens: number })[];
  /** The dearest over all the days. A job's name is its prompt, or empty once the job has ended. */
  chats: (Named & Spending)[];
  people: (Named & Spending)[];
  jobs: (Named & Spending)[];
  /** The calendar month, and `limits.costPerMonth`. */
  month: Spending & { limit: number };
}

export interface FailedDelivery {
  id: number;
  at: number;
  address: Address;
  chat: Named;
  text: string;
  error: string;
}

/** A chat whose messages are still being tried. */
export interface DelayedChat extends Pick<FailedDelivery, 'at' | 'address' | 'chat'> {
  waiting: number;
  /** Absent while the platform has not answered. */
  error?: string;
}

export interface DeadLetterView extends FailedDelivery {
  kind: 'message' | 'press' | 'join' | 'move' | 'unknown' | 'mail';
  sender?: { id: string; name: string };
  canRetry: boolean;
}

export interface HealthView {
  platforms: (PlatformHealth & { waiting: number })[];
  delays: DelayedChat[];
  failures: FailedDelivery[];
  deadLetters: DeadLetterView[];
  database: 'sqlite' | 'postgres';
  uptimeMs: number;
  memoryBytes: number;
}

export type WindowName = 'chat' | 'dm' | 'group';

export interface Line {
  id: string;
  at: number;
  /** Absent for the bot. */
  sender?: Person;
  text: Styled;
  quote?: { name?: string; text: string };
  mention?: string;
  buttons?: Button[];
  file?: string;
  /** The names of the files that its sender attached. */
  attachments?: string[];
}

export interface WindowView extends Page<Line> {
  /** Absent until someone has spoken. */
  sessionId?: string;
  /** Level 3 is the owner. */
  speakers: (Named & { level: number })[];
  working: boolean;
  preview?: Styled;
}

/** What `/api/events` sends: which kind of data is worth reading again. */
export type Stale = 'windows' | 'all';
