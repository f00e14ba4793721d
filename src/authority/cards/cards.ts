// Open cards. A card is closed by deleting its row under a guard, so the first valid answer wins.
import { addressKey, isLocal, type OutgoingMessage, type Person } from '../../chat.ts';
import { defineAction } from '../../session/actions.ts';
import { post, withdraw } from '../../session/inbox.ts';
import type { Kernel } from '../../session/kernel.ts';
import { dropFailed, edit, send } from '../../session/outbox.ts';
import type { Session } from '../../session/records.ts';
import type { Sessions } from '../../session/sessions.ts';
import { languageFor } from '../../session/settings.ts';
import { guarded, type Query, sql } from '../../store/database.ts';
import { type Change, topic } from '../../store/store.ts';
import { maskDisguised } from '../../util/disguises.ts';
import { oneLine } from '../../util/strings.ts';
import { compose, inLanguage, lines, type Text } from '../../util/text.ts';
import { minuteMs } from '../../util/time.ts';
import { audit, countedSince } from '../audit.ts';
import type { Authority } from '../authority.ts';
import { cardTimeoutMinutes } from '../settings.ts';
import { type Answer, type Card, cardTag, choiceTyped, optionOf, type Route } from './card.ts';
import { privateRoutes } from './routes.ts';
import { cardTexts } from './texts.ts';

export const cardsTable = `CREATE TABLE cards (
  id TEXT PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  root_id TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  card TEXT NOT NULL
);
CREATE INDEX cards_by_session ON cards (session_id);
CREATE INDEX cards_by_root ON cards (root_id, created_at);
CREATE INDEX cards_by_age ON cards (created_at)`;

export const cardExpiry = defineAction<string>('card.expire');
/** A card was opened or closed in this chat's tree. */
export const cardsChanged = topic<string>('cards.changed', 'shared');

export const cardLimit = { cards: 10, minutes: 10 };
/** How far ahead another machine's clock may be. */
const clockSkewMs = 5000;

export type CardSpec = Pick<
  Card,
  'id' | 'kind' | 'audience' | 'askers' | 'text' | 'attachment' | 'choices' | 'mail'
> & {
  /** Default: the chat's `approvals.timeoutMinutes`. */
  lifeMs?: number;
};

export interface CardServices extends Pick<Kernel, 'store' | 'clock' | 'settings' | 'config'> {
  readonly sessions: Sessions;
  readonly authority: Authority;
  readonly platforms: { has(platform: string): boolean };
}

export class Cards {
  readonly #services: CardServices;

  constructor(services: CardServices) {
    this.#services = services;
  }

  async get(id: string): Promise<Card | undefined> {
    return (await this.#select(sql`SELECT card FROM cards WHERE id = ${id}`))[0];
  }

  ofSession(sessionId: string): Promise<Card[]> {
    return this.#select(sql`SELECT card FROM cards WHERE session_id = ${sessionId}`);
  }

  ofTree(rootId: string): Promise<Card[]> {
    return this.#select(sql`SELECT card FROM cards WHERE root_id = ${rootId} ORDER BY created_at`);
  }

  async countInTree(rootId: string): Promise<number> {
    const row = await this.#services.store.get<{ cards: number }>(
      sql`SELECT COUNT(*) AS cards FROM cards WHERE root_id = ${rootId}`,
    );
    return row?.cards ?? 0;
  }

  newest(limit: number): Promise<Card[]> {
    return this.#select(sql`SELECT card FROM cards ORDER BY created_at DESC LIMIT ${limit}`);
  }

  /** The newest open cards of one kind that have arrived in this chat. */
  async shownIn({ id, address }: Session, kind: Card['kind'], limit: number): Promise<Card[]> {
    const chatKey = addressKey(address);
    const ofKind = `%"kind":"${kind}"%`;
    const cards = await this.#select(
      address.type === 'dm'
        ? sql`
          SELECT card FROM cards WHERE id IN (SELECT SUBSTR(tag, 6) FROM posted WHERE chat_key = ${chatKey} AND tag LIKE 'card:%')
          AND card LIKE ${ofKind} ORDER BY created_at DESC LIMIT ${limit}`
        : sql`
          SELECT card FROM cards WHERE EXISTS (SELECT 1 FROM posted WHERE tag = 'card:' || cards.id AND chat_key = ${chatKey})
          AND card LIKE ${ofKind} AND root_id = ${id} ORDER BY created_at DESC LIMIT ${limit}`,
    );
    // The mail that a card holds could have such a field too.
    return cards.filter((card) => card.kind === kind);
  }

  /** How many more cards these people may raise in this chat's tree just now. */
  async allowance(rootId: string, askers: readonly Person[]): Promise<number> {
    const { store, clock } = this.#services;
    if (!this.#counts(askers)) return Infinity;
    const now = clock.now();
    const recent = await countedSince(store, rootId, now - cardLimit.minutes * minuteMs);
    // Cards from the future were raised before the clock was set back.
    return cardLimit.cards - recent + (await countedSince(store, rootId, now + clockSkewMs));
  }

  /** A card goes to the chat at the root of the session's tree, unless it is the owner's or private. */
  async open(session: Session, { lifeMs, ...spec }: CardSpec): Promise<Change[]> {
    const { clock, settings, sessions } = this.#services;
    const lineage = await sessions.lineage(session);
    const rootSettings = await settings.of(lineage.at(-1) ?? session);
    const chat: Route = { address: session.address, language: languageFor(rootSettings, spec.askers[0]) };
    const routes = (await privateRoutes(this.#services, session.address, spec)) ?? [chat];
    const createdAt = clock.now();
    const card: Card = {
      ...spec,
      // Only what people read is masked. The ids and the mail must stay whole for the answer to take effect.
      text: compose((each) => this.#mask(spec.text[each])),
      attachment: spec.attachment && this.#mask(spec.attachment),
      sessionId: session.id,
      rootId: session.rootId,
      routes,
      createdAt,
      expiresAt: createdAt + (lifeMs ?? rootSettings.get(cardTimeoutMinutes) * minuteMs),
    };

    const chatSeesIt = routes.some(({ address }) => addressKey(address) === addressKey(chat.address));
    const asking = spec.audience.who === 'owner' ? cardTexts.askingOwner : cardTexts.askingPrivately;
    const word = routes.length > 0 ? asking : cardTexts.noOwner;
    const people = spec.askers.map((person) => person.id);
    const detail = lines(card.text, card.attachment || undefined);
    return [
      sql`
        INSERT INTO cards (id, session_id, root_id, created_at, card)
        VALUES (${card.id}, ${session.id}, ${card.rootId}, ${createdAt}, ${JSON.stringify(card)})`,
      audit(
        { at: createdAt, rootId: card.rootId, cardId: card.id, event: 'requested', people, detail },
        this.#counts(spec.askers),
      ),
      ...expireInTime(card),
      ...routes.flatMap((route) => showCard(card, route)),
      ...(chatSeesIt ? [] : send(chat.address, { text: word[chat.language] })),
      cardsChanged(card.rootId),
    ];
  }

  /** Gives no changes if the answer is not this person's to give, or comes too late. */
  async answer(id: string, by: Person, given: Omit<Answer, 'by'>): Promise<{ reply: Text; changes?: Change[] }> {
    const card = await this.get(id);
    if (!card) return { reply: cardTexts.closedAlready };
    if (this.#services.clock.now() >= card.expiresAt) return { reply: cardTexts.closed({ choice: 'expired' }) };
    if (!(await this.mayAnswer(card, by))) return { reply: cardTexts.notYours };

    const isQuestion = card.kind === 'question';
    const typed = isQuestion && given.choice === 'text' && given.text;
    const chosen = typed ? choiceTyped(typed, card.choices) : card.choices.find(({ id }) => id === given.choice);
    if (!chosen && !typed) return { reply: cardTexts.noSuchChoice };
    // What the answer means is settled here, once, for the model, the card and the audit log.
    const text = isQuestion && chosen ? optionOf(chosen).words : given.text && this.#mask(given.text);
    const answer = { choice: chosen?.id ?? given.choice, by, text };
    return { reply: closingLine(answer), changes: this.close(card, answer) };
  }

  async mayAnswer({ kind, audience, rootId }: Card, person: Person): Promise<boolean> {
    const { authority, sessions } = this.#services;
    if (kind === 'approval' && person.anonymous) return false;
    if (audience.who === 'owner') return authority.isOwner(person);
    const root = await sessions.get(rootId);
    if (!root) return false;
    const rank = await authority.rankOf(person, root.address);
    if (audience.who === 'capable') {
      if (rank >= 0 && audience.owners?.includes(person.id)) return true;
      return rank >= (audience.rank ?? 0) && audience.needs.every((need) => authority.allows(rank, need));
    }
    const sameOwner = authority.isOwner(person) && audience.people.some((id) => authority.isOwner({ id }));
    return rank >= 0 && (audience.people.includes(person.id) || sameOwner);
  }

  close(card: Card, answer: Answer): Change[] {
    const { id, sessionId, rootId } = card;
    const line = closingLine(answer);
    const people = answer.by ? [answer.by.id] : [];
    const detail = answer.text ?? '';
    const event = card.kind === 'question' && answer.by ? 'answered' : answer.choice;
    return [
      guarded`DELETE FROM cards WHERE id = ${id}`,
      audit({ at: this.#services.clock.now(), rootId, cardId: id, event, people, detail }),
      withdraw(sessionId, cardTag(id)),
      dropFailed(cardTag(id)),
      ...card.mail.flatMap((mail) => post(sessionId, { ...mail, payload: { ...(mail.payload as object), ...answer } })),
      ...card.routes.flatMap(({ address, language }) =>
        edit(address, cardTag(id), { text: lines(card.text, '', line)[language], urgent: true }, line[language]),
      ),
      cardsChanged(rootId),
    ];
  }

  /** Gives each card that was opened after `time`, by a clock that ran ahead, its whole term from now. */
  async redate(time: number): Promise<Change[]> {
    const createdAt = this.#services.clock.now();
    return (await this.#select(sql`SELECT card FROM cards WHERE created_at > ${time}`)).flatMap((stored) => {
      const card = { ...stored, createdAt, expiresAt: createdAt + stored.expiresAt - stored.createdAt };
      return [
        guarded`UPDATE cards SET created_at = ${createdAt}, card = ${JSON.stringify(card)} WHERE id = ${card.id}`,
        ...expireInTime(card),
        cardsChanged(card.rootId),
      ];
    });
  }

  #mask(text: string): string {
    return maskDisguised(text, this.#services.config.secrets);
  }

  #counts(askers: readonly Person[]): boolean {
    return askers.some((person) => !this.#services.authority.isOwner(person));
  }

  async #select(query: Query): Promise<Card[]> {
    return (await this.#services.store.all<{ card: string }>(query)).map((row) => JSON.parse(row.card));
  }
}

function expireInTime({ id, sessionId, expiresAt }: Card): Change[] {
  return cardExpiry.post(sessionId, id, { key: cardTag(id), dueAt: expiresAt });
}

function closingLine({ choice, by, text }: Answer): Text {
  return cardTexts.closed({ choice, by: by && oneLine(by.name), text: text && oneLine(text, 200) });
}

export function showCard(card: Card, { address, language }: Route): Change[] {
  // The terminal gives its own hint, and the console always has buttons.
  const others = card.choices.flatMap(({ id }) => cardTexts.typedChoices[id] ?? []);
  const hint = !isLocal(address.platform) && lines('', cardTexts.howToAnswer[card.kind](others));
  const message: OutgoingMessage = {
    text: lines(card.text, hint)[language],
    buttons: card.choices.map(({ id, label }) => ({
      label: inLanguage(label, language),
      data: `${cardTag(card.id)}:${id}`,
    })),
    file: card.attachment ? { name: 'arguments.txt', text: card.attachment } : undefined,
    // It would expire unseen in a muted chat.
    urgent: true,
  };
  return send(address, message, cardTag(card.id));
}

export function reroute(card: Card, routes: Route[]): Change {
  return guarded`UPDATE cards SET card = ${JSON.stringify({ ...card, routes })} WHERE id = ${card.id}`;
}
