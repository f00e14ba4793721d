// What the set-up routes answer. A form is plain data, so the page draws all of them in one way.
import type { Text } from '../../util/text.ts';
import type { Done, PlatformHealth } from '../shapes.ts';

export const partNames = ['models', 'platforms', 'search', 'mcp', 'skills', 'agents', 'personas', 'authority'] as const;
export type PartName = (typeof partNames)[number];

export interface Field {
  key: string;
  label: Text;
  /** One line of text, unless this or `choices` says otherwise. A secret never has a value. */
  kind?: 'secret' | 'lines';
  choices?: readonly (readonly [value: string, label: Text])[];
  value?: string;
  example?: string;
  hint?: Text;
  optional?: boolean;
}

/** Something that is set up, or with `isNew` a way to add one. */
export interface Form {
  id: string;
  title: Text | string;
  isNew?: boolean;
  detail?: Text | string;
  /** Why it does not work as it stands. */
  problem?: string;
  instructions?: Text;
  fields: Field[];
}

export interface PartView {
  items: (Form & { isRemovable: boolean })[];
}

export interface FindingLine {
  verdict: 'ok' | 'warning' | 'failure';
  text: string;
  subject?: string;
}

export interface Submitted extends Done {
  /** By the key of the field. If there are any, nothing was saved. */
  problems?: Record<string, Text>;
  /** Values that a field could have, by its key. */
  suggestions?: Record<string, string[]>;
  findings?: FindingLine[];
  /** Only the trial failed, so `anyway` would save it. */
  maySaveAnyway?: boolean;
}

/** How far the first set-up has come. */
export interface Progress {
  model: string;
  platforms: (PlatformHealth & { hasOwner: boolean; claimCode?: string })[];
  /** The name of a group in which the bot has answered. */
  answeredIn?: string;
}
