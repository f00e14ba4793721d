// Edits and deletions reach the archive, and an edit of what the model has read is shown to it with its next turn.
// The chat's session does this between its steps, so a message is either in its inbox or in the archive.

import type { InboundDeletion, InboundEdit, InboundMessage } from '../../adapters/adapter.ts';
import { type Address, placeOf } from '../../chat.ts';
import type { Core } from '../../core.ts';
import { frameMessage, messageOrigin } from '../../gateway/inbound/framing.ts';
import { editSource, type MessageData } from '../../gateway/inbound/intake.ts';
import { defineAction, type Handler } from '../../session/actions.ts';
import { type Framed, nest, notice } from '../../session/frame.ts';
import { type Envelope, type Input, isInput, post, readInbox, rewrite, take, withdraw } from '../../session/inbox.ts';
import { mergeOrigins, type Origin, storedOrigin, unknownOrigin } from '../../session/origin.ts';
import { asFramed, type Frame, isFrame, type Part, partsIn } from '../../session/parts.ts';
import { selectSessions } from '../../session/records.ts';
import type { Scope } from '../../session/scope.ts';
import { timezone } from '../../session/settings.ts';
import type { Change } from '../../store/store.ts';
import { archivedMessage, eraseMessage, replaceMessage, senderOf, thinOutDocuments } from './archive.ts';
import { deletionHandler, withdrawMessage } from './deletions.ts';
import { shownUpTo } from './overheard.ts';
import { type Piece, piecesWith, replacePiece } from './pieces.ts';

const prompts = {
  edited:
    'This earlier message was edited, and now reads as below. Go by these words from now on, but do not act on it again unless asked.',
};

interface Edit {
  id: string;
  /** The message as it reads now, without its quote and its files, which an edit leaves as they were. */
  text: Framed;
  origin: Origin;
}

const edited = defineAction<Edit>('memory.edited');
const deleted = defineAction<string>('memory.deleted');

const awaitFilesMs = 1000;
const fileKinds = ['image', 'document', 'voice'];

/** Only the last edit of a message is shown. */
const noteKey = (id: string): string => `edit:${id}`;

/** Some platforms do not say in which thread the message is. */
async function holderOf({ sessions }: Core, address: Address, id: string): ReturnType<Core['sessions']['chatAt']> {
  const holders = await sessions.select(selectSessions`
    WHERE s.place = ${placeOf(address) ?? ''}
    AND EXISTS (SELECT 1 FROM chat_log WHERE session_id = s.id AND message_id = ${id})`);
  return holders.find((chat) => chat.address.chat === address.chat) ?? sessions.chatAt(address);
}

async function postEdit(core: Core, address: Address, { quote: _, ...message }: InboundMessage): Promise<Change[]> {
  const { id } = message;
  const chat = id && (await holderOf(core, address, id));
  if (!id || !chat) return [];
  const text = core.mask(frameMessage(message, (await core.settings.of(chat)).get(timezone))) as Framed;
  return edited.post(chat.id, { id, text, origin: messageOrigin(message) }, { key: `revision:${id}` });
}

export async function postRevision(core: Core, event: InboundEdit | InboundDeletion): Promise<Change[]> {
  if (event.type === 'inbound:edit') return postEdit(core, event.address, event.message);
  const changes: Change[] = [];
  for (const id of event.ids) {
    const chat = await holderOf(core, event.address, id);
    if (chat) changes.push(...deleted.post(chat.id, id, { key: `revision:${id}` }));
  }
  return changes;
}

const isQuote = (part: Part): boolean => isFrame(part) && part.tag === 'quote';
const isFile = (part: Part): boolean => isFrame(part) && fileKinds.includes(part.attributes.kind ?? '');
const frameIn = (message: Framed): Frame | undefined => partsIn(message).find(isFrame);
const wordsOf = ({ parts }: Frame): string => asFramed(parts.filter((part) => !isQuote(part) && !isFile(part))).trim();

/** The message with its new words: whole, and with those alone. Gives nothing if they are the same, or another's. */
function revise(before: Framed, { text }: Edit): { whole: Framed; words: Framed } | undefined {
  const [old, fresh] = [frameIn(before), frameIn(text)];
  // On Matrix anyone can send an edit that names another's message.
  if (!old || !fresh || senderOf(before).id !== senderOf(text).id || wordsOf(old) === wordsOf(fresh)) return undefined;
  const quotes = old.parts.filter(isQuote).flatMap((quote) => [quote, '\n']);
  const files = old.parts.filter(isFile).flatMap((file) => ['\n', file]);
  const withParts = (parts: Part[]): Framed =>
    asFramed([{ ...old, attributes: { ...old.attributes, edited: 'true' }, parts }]);
  return { whole: withParts([...quotes, ...fresh.parts, ...files]), words: withParts(fresh.parts) };
}

/** As `revise`, but where the message came in pieces, only the edited one is replaced. */
function revisePiece(
  { mask }: Core,
  chatId: string,
  before: Framed,
  edit: Edit,
  pieces: readonly Piece[],
): (ReturnType<typeof revise> & { changes?: Change[] }) | undefined {
  const fresh = frameIn(edit.text);
  if (pieces.length === 0 || !fresh) return revise(before, edit);
  const { text, change } = replacePiece(chatId, pieces, mask(before) as Framed, edit);
  const revised = revise(before, { ...edit, text: asFramed([{ ...fresh, parts: [text] }]) });
  return revised && { ...revised, changes: [change] };
}

/** A text that came in pieces is known by the id of the first. */
const wholeIdOf = ({ id }: Edit, [first]: readonly Piece[]): string => first?.message_id ?? id;

async function waitingMessage(
  { store }: Core,
  { session, now }: Scope,
  id: string,
): Promise<Envelope<Input> | undefined> {
  const inputs = (await readInbox(store, session.id, now)).filter(isInput);
  return inputs.find(({ mail }) => mail.source === 'message' && (mail.data as MessageData | undefined)?.id === id);
}

function editWaiting(
  core: Core,
  { session, now }: Scope,
  envelope: Envelope<Input>,
  edit: Edit,
  pieces: readonly Piece[],
): Change[] {
  const { incomplete, text, origin = unknownOrigin } = envelope.mail;
  // The reading of its files would put the old words back.
  if (incomplete) return edited.post(session.id, edit, { key: `revision:${edit.id}`, dueAt: now + awaitFilesMs });
  const revised = revisePiece(core, session.id, text, edit, pieces);
  return revised
    ? [
        rewrite(envelope, { ...envelope.mail, text: revised.whole, origin: mergeOrigins([origin, edit.origin]) }),
        ...(revised.changes ?? []),
      ]
    : [];
}

async function editArchived(
  core: Core,
  { session, state }: Scope,
  edit: Edit,
  pieces: readonly Piece[],
): Promise<Change[]> {
  const { origin } = edit;
  const id = wholeIdOf(edit, pieces);
  const row = await archivedMessage(core.store, session.id, id);
  const revised = row && revisePiece(core, session.id, row.message, edit, pieces);
  if (!row || !revised) return [];
  const merged = mergeOrigins([storedOrigin(row.origin), origin]);
  const changes = [...replaceMessage(session.id, id, revised.whole, merged), ...(revised.changes ?? [])];
  if (row.turn === null && row.id > (shownUpTo.get(state) ?? 0)) return changes;
  const text = nest('context', { type: 'edited' }, [notice('edit', prompts.edited), revised.words]);
  const note: Input = {
    type: 'input',
    source: editSource,
    text,
    origin: pieces.length > 0 ? merged : origin,
    joins: 'same',
  };
  return [...changes, ...post(session.id, note, { key: noteKey(id), wakeAt: 'never' })];
}

export function revisionHandlers(core: Core): Handler[] {
  return [
    edited.handledBy(async (scope, edit) => {
      const pieces = await piecesWith(core.store, scope.session.id, edit.id);
      const waiting = await waitingMessage(core, scope, wholeIdOf(edit, pieces));
      return waiting ? editWaiting(core, scope, waiting, edit, pieces) : editArchived(core, scope, edit, pieces);
    }),
    deleted.handledBy(async (scope, id) => {
      const chatId = scope.session.id;
      const waiting = await waitingMessage(core, scope, id);
      if (waiting) return [take(waiting)];
      const archived = await archivedMessage(core.store, chatId, id);
      if (archived) await thinOutDocuments(core.store, archived.id);
      return (
        archived && [
          eraseMessage(chatId, id),
          withdraw(chatId, noteKey(id)),
          ...withdrawMessage(scope, archived.message),
        ]
      );
    }),
    deletionHandler(core),
  ];
}
