// Applies the set-up questions of the adapters to a config. It shows nothing, so any front end can use it.
import { accountsOn } from '../chat.ts';
import { type AdapterName, adapterDescriptions, adapterNames, type PlatformSetup, type Question } from './adapters.ts';
import type { Config, ConfigEdits } from './config.ts';
import { isSection } from './document.ts';

export type Offer = PlatformSetup & { adapter: AdapterName };
export type Edit = NonNullable<ConfigEdits['set']>[number];
type Section = Record<string, unknown>;
/** By the key of each question. */
export type Answers = Record<string, string>;

export const offers: readonly Offer[] = adapterNames.flatMap((adapter) =>
  adapterDescriptions[adapter].setups.map((setup) => ({ ...setup, adapter })),
);

export function sectionAt(values: unknown, path: readonly string[]): Section | undefined {
  const found = path.reduce((outer, key) => (isSection(outer) ? outer[key] : undefined), values);
  return isSection(found) ? found : undefined;
}

function merged(outer: Section | undefined, [key, ...rest]: readonly string[], inner: unknown): Section {
  return { ...outer, ...(key ? { [key]: merged(sectionAt(outer, [key]), rest, inner) } : (inner as Section)) };
}

export function isConnected({ adapters }: Config, { adapter, path }: Offer): boolean {
  return sectionAt(adapters[adapter], path) !== undefined;
}

/** The platforms that are set up and have no owner in the file. */
export function ownerlessPlatforms(config: Config): string[] {
  const connected = offers.filter((offer) => isConnected(config, offer)).map(({ platform }) => platform);
  return connected.filter((platform) => accountsOn(platform, config.owners).length === 0);
}

/** Says what is wrong with an answer, if anything is. */
export function faultIn({ form }: Question, answer: string): string | undefined {
  return form && !new RegExp(form.pattern).test(answer) ? `Write it like ${form.example}` : undefined;
}

/** The adapter's section with this platform alone in it, as it would be with these answers. */
export function sectionWith({ adapters }: Config, { adapter, path, needs = [] }: Offer, answers: Answers): Section {
  const current = adapters[adapter];
  const own = merged(undefined, path, { ...sectionAt(current, path), ...answers });
  return needs.reduce((all, need) => merged(all, need.path, sectionAt(current, need.path) ?? need.value), own);
}

/** A secret among the answers must already be a reference to `.env`. Keys that were not asked for stay as written. */
export function editsFor({ adapters }: Config, { adapter, path, needs = [] }: Offer, answers: Answers): Edit[] {
  const missing = needs.filter((need) => !sectionAt(adapters[adapter], need.path));
  const answered = Object.entries(answers).map(([key, value]) => ({ path: [...path, key], value }));
  return [...missing, ...answered].map((each) => ({ key: ['adapters', adapter, ...each.path], value: each.value }));
}
