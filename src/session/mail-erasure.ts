// Finding and rewriting waiting mail, for words that are being erased.
import { containing, erasing, type Query } from '../store/database.ts';
import type { Change } from '../store/store.ts';
import type { Envelope, Input } from './inbox.ts';
import { selectSessions } from './records.ts';

/** A query for the sessions whose waiting mail has this in its JSON. */
export const sessionsWithMail = (text: string): Query =>
  selectSessions`WHERE s.id IN (SELECT session_id FROM inbox WHERE mail LIKE ${containing(text)} ESCAPE '!')`;

/** The envelope keeps its place in the order. */
export function redactMail({ id }: Envelope, mail: Input): Change {
  return erasing`UPDATE inbox SET mail = ${JSON.stringify(mail)} WHERE id = ${id}`;
}
