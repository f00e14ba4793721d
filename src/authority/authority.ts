// Who has which rank, and what each capability requires, as of now.

import { type Address, isLocal, type Person, placeOf, splitPersonId } from '../chat.ts';
import type { AuthorityConfig, ConfigFile, Risk } from '../config/config.ts';
import { outsideSourceOf } from '../session/origin.ts';
import { type Query, sql } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';
import { UserError } from '../util/errors.ts';
import { matchesGlob } from '../util/glob.ts';
import { decide, ownerRank, type Requirement, requirementOfRisk } from './decide.ts';
import { authorityTexts } from './texts.ts';

/** A capability is `tool:x`, `command:x` or `setting:x`. */
export interface Permission {
  capability: string;
  risk?: Risk;
}

export const levelsTable = `CREATE TABLE levels (
  person TEXT NOT NULL,
  place TEXT NOT NULL,
  level INTEGER NOT NULL,
  PRIMARY KEY (person, place)
);
CREATE INDEX levels_by_place ON levels (place, level)`;

/** Without a place, the level holds everywhere. */
export function setLevel(personId: string, level: number, place = ''): Change {
  return sql`
    INSERT INTO levels (person, place, level) VALUES (${personId}, ${place}, ${level})
    ON CONFLICT (person, place) DO UPDATE SET level = excluded.level`;
}

export function clearLevel(personId: string, place = ''): Change {
  return sql`DELETE FROM levels WHERE person = ${personId} AND place = ${place}`;
}

export function moveLevels(from: string, to: string): Change {
  return sql`
    UPDATE levels SET place = ${to} WHERE place = ${from} AND person NOT IN (SELECT person FROM levels WHERE place = ${to})`;
}

interface LevelRow {
  person: string;
  place: string;
  level: number;
  anonymous: number | null;
}

function levelsOf(people: readonly string[], address: Address): Query {
  const head = `
    SELECT person, place, level, anonymous FROM levels LEFT JOIN people ON people.id = person WHERE place IN ('', `;
  const strings = [head, ') AND person IN (', ...people.slice(1).map(() => ', '), ')'];
  return sql(strings, placeOf(address) ?? '', ...people);
}

/** A group's own level wins over the global one, except that a global ban holds everywhere. */
function levelFrom(rows: readonly Pick<LevelRow, 'place' | 'level'>[], anonymous = false): number {
  const everywhere = rows.find((row) => row.place === '')?.level ?? 0;
  const here = rows.find((row) => row.place !== '')?.level;
  const level = everywhere < 0 ? everywhere : (here ?? everywhere);
  return anonymous ? Math.min(level, 0) : level;
}

type Thresholds = AuthorityConfig['thresholds'];

/** The capability's own entry, or else that of the longest glob that matches it. */
function thresholdOf(thresholds: Thresholds, capability: string): Thresholds[string] {
  const longestFirst = Object.keys(thresholds).sort((a, b) => b.length - a.length);
  const key = capability in thresholds ? capability : longestFirst.find((glob) => matchesGlob(capability, [glob]));
  return (key && thresholds[key]) || {};
}

export class Authority {
  readonly #store: Store;
  readonly #config: ConfigFile;

  constructor(store: Store, config: ConfigFile) {
    this.#store = store;
    this.#config = config;
  }

  get owners(): readonly string[] {
    return this.#config.values.owners;
  }

  isOwner({ id, anonymous }: Pick<Person, 'id' | 'anonymous'>): boolean {
    if (anonymous) return false;
    const { platform, account } = splitPersonId(id);
    return isLocal(platform) ? account === 'owner' : this.owners.includes(id);
  }

  async rankOf(person: Pick<Person, 'id' | 'anonymous'>, address: Address): Promise<number> {
    if (this.isOwner(person)) return ownerRank;
    const rows = await this.#store.all<{ place: string; level: number }>(sql`
      SELECT place, level FROM levels WHERE person = ${person.id} AND place IN ('', ${placeOf(address) ?? ''})`);
    return levelFrom(rows, person.anonymous);
  }

  /** A voice from outside ranks as a banned person does. */
  async ranksOfVoices(voices: readonly string[], address: Address): Promise<number[]> {
    const fixedRank = (id: string): number | undefined => {
      if (outsideSourceOf(id)) return -1;
      return this.isOwner({ id }) ? ownerRank : undefined;
    };
    const members = voices.filter((id) => fixedRank(id) === undefined);
    const rows = members.length > 0 ? await this.#store.all<LevelRow>(levelsOf(members, address)) : [];
    return voices.map((id) => {
      const own = rows.filter(({ person }) => person === id);
      return fixedRank(id) ?? levelFrom(own, own[0]?.anonymous === 1);
    });
  }

  requirementOf({ capability, risk = 'dangerous' }: Permission): Requirement {
    const { thresholds, deny } = this.#config.values.authority;
    const declared = requirementOfRisk[risk] ?? requirementOfRisk.dangerous;
    const { level = declared.rank, confirm = declared.confirm } = thresholdOf(thresholds, capability);
    return { rank: level === 'owner' ? ownerRank : level, confirm, denied: matchesGlob(capability, deny) };
  }

  isPreapproved(capability: string): boolean {
    return matchesGlob(capability, this.#config.values.authority.restrictedPolicy.allow);
  }

  /** Whether someone of this rank may do it in person. An owner's own act is her confirmation. */
  allows(rank: number, need: Permission): boolean {
    return decide({ requirement: this.requirementOf(need), participants: [rank], waiver: 'listed' }).verdict === 'run';
  }

  /** Throws a `UserError` that says what it would take. `what` is the thing as the person would name it. */
  async demand(person: Person, address: Address, need: Permission, what: string): Promise<void> {
    const rank = await this.rankOf(person, address);
    if (this.allows(rank, need)) return;
    const { denied, confirm, rank: needed } = this.requirementOf(need);
    if (denied) throw new UserError(authorityTexts.denied(what));
    throw new UserError(
      confirm || needed >= ownerRank ? authorityTexts.ownerOnly(what) : authorityTexts.needsLevel(what, needed, rank),
    );
  }
}
