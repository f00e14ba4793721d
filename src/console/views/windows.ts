// Reading and speaking in the owner's chat and the playground. What is said goes through the pipeline of any platform.
import { readFile } from 'node:fs/promises';
import { parseMarkdown } from '../../adapters/markdown/parse.ts';
import { setLevel } from '../../authority/authority.ts';
import { cardTexts } from '../../authority/cards/texts.ts';
import { type Address, type Person, placeOf } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Handled } from '../../feature.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import { randomId } from '../../util/ids.ts';
import { oneLine } from '../../util/strings.ts';
import { NotFound, named } from '../lookup.ts';
import { type Cursor, rowsToRead, toPage } from '../paging.ts';
import { type Place, pretendMembers } from '../places.ts';
import type { Line, WindowView } from '../shapes.ts';
import { addLine, lineById, linesBefore, type StoredLine, type Windows } from '../windows.ts';

const longestQuote = 100;
const botMention = /(?<=^|\s)@(?:bot|errand)\b/i;
const leadingMention = /^\s*@(?:bot|errand)\b[\s,:，：]*/i;

async function showLine({ store, mask }: Core, address: Address, line: StoredLine): Promise<Line> {
  const { id, at, sender, buttons, replyTo } = line;
  const quoted = replyTo ? await lineById(store, address, replyTo) : undefined;
  const text = line.markdown ? parseMarkdown(line.text) : { text: line.text, spans: [] };
  const quote = quoted && { name: quoted.sender?.name, text: oneLine(mask(quoted.text), longestQuote) };
  return { id, at, sender, text, quote, buttons, mention: line.mention?.name, file: line.file?.name };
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
    preview: preview ? parseMarkdown(core.mask(preview)) : undefined,
  };
}

/** The owner, unless another is named. */
function speakerIn({ speakers }: Place, id: string | undefined): Person {
  const speaker = speakers.find((person) => id === undefined || person.id === id);
  if (!speaker) throw new NotFound(id ?? '');
  return speaker;
}

async function firstLevels({ sessions }: Core, address: Address): Promise<Change[]> {
  const place = placeOf(address);
  if (!place || (await sessions.chatAt(address))) return [];
  return pretendMembers.map(({ person, level }) => setLevel(person.id, level, place));
}

interface SayRequest {
  text: string;
  as?: string;
  replyTo?: string;
  /** A request that is repeated with the same id is handled once. */
  id?: string;
}

export async function say(core: Core, windows: Windows, place: Place, request: SayRequest): Promise<Handled> {
  const { store, clock, mask } = core;
  const { address, title, speakers } = place;
  const { text, replyTo, id = randomId() } = request;
  const sender = speakerIn(place, request.as);
  const quoted = replyTo ? await lineById(store, address, replyTo) : undefined;
  const at = clock.now();
  const line = addLine(address, id, at, { sender, text: mask(text), replyTo });
  await store.commit([...(await firstLevels(core, address)), ...line]);
  await windows.emit({
    type: 'inbound:message',
    key: `${address.chat}:${id}`,
    id,
    address,
    chatTitle: title,
    sender,
    text: text.replace(leadingMention, ''),
    at,
    mentionsBot: botMention.test(text),
    mentions: speakers.filter(({ handle }) => handle && new RegExp(`@${handle}\\b`, 'i').test(text)),
    quote: quoted && { id: quoted.id, text: quoted.text, sender: quoted.sender, fromBot: !quoted.sender },
  });
  return {};
}

/** Only a button that the window shows can be pressed, so a playground member cannot answer a real chat's card. */
export async function press(
  { store }: Core,
  windows: Windows,
  place: Place,
  { line, data, as }: { line: string; data: string; as?: string },
): Promise<Handled> {
  const { address } = place;
  const sender = speakerIn(place, as);
  const shown = (await lineById(store, address, line))?.buttons ?? [];
  if (!shown.some((button) => button.data === data)) throw new UserError(cardTexts.closedAlready);
  return { reply: await windows.emit({ type: 'inbound:press', key: randomId(), address, sender, data }) };
}

export async function fileOf({ store, mask }: Core, { address }: Place, id: string): Promise<Buffer<ArrayBuffer>> {
  const file = (await lineById(store, address, id))?.file;
  const bytes = file && ('text' in file ? Buffer.from(file.text) : await readFile(file.path).catch(() => undefined));
  if (!bytes) throw new NotFound(file?.name ?? id);
  // Latin-1 takes any bytes there and back unchanged.
  return Buffer.from(mask(bytes.toString('latin1')), 'latin1');
}
