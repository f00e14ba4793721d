// Reading and speaking in the owner's chat and the playground. What is said goes through the pipeline of any platform.
import { readFile } from 'node:fs/promises';
import type { Attachment } from '../../adapters/adapter.ts';
import { kindOf } from '../../adapters/files.ts';
import { parseWithTables } from '../../adapters/markdown/parse.ts';
import { setLevel } from '../../authority/authority.ts';
import { readCardTag } from '../../authority/cards/card.ts';
import { cardTexts } from '../../authority/cards/texts.ts';
import { type Address, type Person, placeOf } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Handled } from '../../feature.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import { randomId } from '../../util/ids.ts';
import { oneLine } from '../../util/strings.ts';
import type { Language } from '../../util/text.ts';
import { NotFound, named } from '../lookup.ts';
import { type Cursor, rowsToRead, toPage } from '../paging.ts';
import { type Place, pretendMembers, speaking } from '../places.ts';
import type { Line, WindowView } from '../shapes.ts';
import { addLine, contentOf, lineById, linesBefore, type StoredLine, type Windows } from '../windows.ts';

const longestQuote = 100;
const botMention = /(?<=^|\s)@(?:bot|errand)\b/i;
const leadingMention = /^\s*@(?:bot|errand)\b[\s,:，：]*/i;

async function showLine({ store, mask }: Core, address: Address, line: StoredLine): Promise<Line> {
  const { id, at, sender, buttons, replyTo, attachments } = line;
  const quoted = replyTo ? await lineById(store, address, replyTo) : undefined;
  const text = line.markdown ? parseWithTables(line.text) : { text: line.text, spans: [] };
  const quote = quoted && { name: quoted.sender?.name, text: oneLine(mask(quoted.text), longestQuote) };
  return { id, at, sender, text, quote, buttons, attachments, mention: line.mention?.name, file: line.file?.name };
}

export async function showWindow(core: Core, windows: Windows, place: Place, { before }: Cursor): Promise<WindowView> {
  const { address } = place;
  const session = await core.sessions.chatAt(address);
  const { items, next } = toPage(await linesBefore(core.store, address, before, rowsToRead), ({ number }) => [number]);
  const speakers = place.speakers.map(async (person) => {
    const first = session ? undefined : pretendMembers.find((member) => member.person === person)?.level;
    return { ...named(person), level: first ?? (await core.authority.rankOf(person, address)) };
  });
  const preview = windows.previewAt(address);
  return {
    items: await Promise.all(items.map((line) => showLine(core, address, line))),
    next,
    sessionId: session?.id,
    speakers: await Promise.all(speakers),
    working: session?.busy ?? false,
    preview: preview ? parseWithTables(core.mask(preview)) : undefined,
  };
}

interface Speaker {
  as?: string;
  language?: Language;
}

/** The owner, unless another is named. */
function speakerIn({ speakers }: Place, { as: id, language }: Speaker): Person {
  const speaker = speakers.find((person) => id === undefined || person.id === id);
  if (!speaker) throw new NotFound(id ?? '');
  return speaking(speaker, language);
}

async function firstLevels({ sessions }: Core, address: Address): Promise<Change[]> {
  const place = placeOf(address);
  if (!place || (await sessions.chatAt(address))) return [];
  return pretendMembers.map(({ person, level }) => setLevel(person.id, level, place));
}

interface Upload {
  name: string;
  mediaType?: string;
  /** In Base64. */
  data: string;
}

/** No platform keeps this file, so its content is its reference, and is committed with the message. */
function asAttachment({ name, mediaType, data }: Upload): Attachment {
  const bytes = Buffer.byteLength(data, 'base64');
  return { kind: kindOf(mediaType), name, mediaType, bytes, ref: data, download: () => contentOf(data) };
}

interface SayRequest extends Speaker {
  text: string;
  files?: Upload[];
  replyTo?: string;
  /** A request that is repeated with the same id is handled once. */
  id?: string;
}

export async function say(core: Core, windows: Windows, place: Place, request: SayRequest): Promise<Handled> {
  const { store, clock, mask } = core;
  const { address, title, speakers } = place;
  const { text, replyTo, files, id = randomId() } = request;
  const sender = speakerIn(place, request);
  const quoted = replyTo ? await lineById(store, address, replyTo) : undefined;
  const at = clock.now();
  const attachments = files?.map(({ name }) => mask(name));
  const line = addLine(address, id, at, { sender, text: mask(text), replyTo, attachments });
  await store.commit([...(await firstLevels(core, address)), ...line]);
  await windows.emit({
    type: 'inbound:message',
    key: `${address.chat}:${id}`,
    id,
    address,
    chatTitle: title[sender.language ?? 'en'],
    sender,
    text: text.replace(leadingMention, ''),
    at,
    attachments: files?.map(asAttachment),
    mentionsBot: botMention.test(text),
    mentions: speakers.filter(({ handle }) => handle && new RegExp(`@${handle}\\b`, 'i').test(text)),
    quote: quoted && { id: quoted.id, text: quoted.text, sender: quoted.sender, fromBot: !quoted.sender },
  });
  return {};
}

/** Only a button that the window shows can be pressed, so a playground member cannot answer a real chat's card. */
export async function press(
  { store, cards }: Core,
  windows: Windows,
  place: Place,
  { line, data, ...speaker }: Speaker & { line: string; data: string },
): Promise<Handled & { refused?: boolean }> {
  const { address } = place;
  const sender = speakerIn(place, speaker);
  const shown = (await lineById(store, address, line))?.buttons ?? [];
  if (!shown.some((button) => button.data === data)) throw new UserError(cardTexts.closedAlready);
  const isOpen = async (): Promise<boolean> => Boolean(await cards.get(readCardTag(data)?.id ?? ''));
  const wasOpen = await isOpen();
  const reply = await windows.emit({ type: 'inbound:press', key: randomId(), address, sender, data });
  return { reply, refused: !wasOpen || (await isOpen()) };
}

export async function fileOf({ store, mask }: Core, { address }: Place, id: string): Promise<Buffer<ArrayBuffer>> {
  const file = (await lineById(store, address, id))?.file;
  const bytes = file && ('text' in file ? Buffer.from(file.text) : await readFile(file.path).catch(() => undefined));
  if (!bytes) throw new NotFound(file?.name ?? id);
  // Latin-1 takes any bytes there and back unchanged.
  return Buffer.from(mask(bytes.toString('latin1')), 'latin1');
}
