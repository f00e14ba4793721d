import { readAudit } from '../../authority/audit.ts';
import type { Card } from '../../authority/cards/card.ts';
import type { Core } from '../../core.ts';
import type { Handled } from '../../feature.ts';
import { UserError } from '../../util/errors.ts';
import { inBoth, type Language } from '../../util/text.ts';
import { knownPerson, sessionNamed } from '../lookup.ts';
import { type Cursor, rowsToRead, toPage } from '../paging.ts';
import { owner, speaking } from '../places.ts';
import type { AuditLine, Named, OpenCard, Page } from '../shapes.ts';

const mostCards = 100;

export async function showCard({ cards }: Core, card: Card): Promise<OpenCard> {
  const { id, sessionId, kind, text, attachment, createdAt, expiresAt } = card;
  const choices = card.choices.map((choice) => ({ id: choice.id, label: inBoth(choice.label) }));
  const answerable = await cards.mayAnswer(card, owner);
  return { id, sessionId, kind, text, attachment, choices, answerable, createdAt, expiresAt };
}

export async function listCards(core: Core): Promise<Page<OpenCard>> {
  return { items: await Promise.all((await core.cards.newest(mostCards)).map((card) => showCard(core, card))) };
}

export async function answerCard(
  { cards }: Core,
  id: string,
  { language, ...given }: { choice: string; text?: string; language?: Language },
): Promise<Handled> {
  const answered = await cards.answer(id, speaking(owner, language), given);
  if (!answered.changes) throw new UserError(answered.reply);
  return answered;
}

export async function listAudit(core: Core, { before }: Cursor): Promise<Page<AuditLine>> {
  const { items, next } = toPage(await readAudit(core.store, rowsToRead, before), ({ id }) => [id]);
  const personNamed = async (id: string): Promise<Named> => ({
    id,
    name: (await knownPerson(core.store, id))?.name ?? '',
  });
  const lines = items.map(async ({ rootId, people, ...entry }) => ({
    ...entry,
    chat: await sessionNamed(core, rootId),
    people: await Promise.all(people.map(personNamed)),
  }));
  return { items: await Promise.all(lines), next };
}
