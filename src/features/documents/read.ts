// Turns any file into text and pictures for the model. Attachments, `read_file` and `web_fetch` all come through here.
import { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import pLimit from 'p-limit';
import { messageOf, UserError } from '../../util/errors.ts';
import { runProgram } from '../../util/isolation.ts';
import type { Text } from '../../util/text.ts';
import { defaultLimits, type Job, type Limits, type Problem, type Request, type Sought } from './document-limits.js';
import { isUtf8Text, textualFormatOf } from './plain-text.js';

export interface Picture {
  /** PNG, JPEG or WebP, which every provider takes. */
  mediaType: string;
  content: Buffer;
}

export interface Document {
  /** This is empty for a picture, and for a file that holds nothing. */
  text: string;
  pictures: Picture[];
  /** The text names entries or pages that another request can read. */
  hasMore?: boolean;
}

interface Read {
  text: string;
  hasMore?: boolean;
  pictures: { mediaType: string; base64: string }[];
}

interface Failure {
  problem: Problem;
  format?: string;
}

const reasons: Record<Problem, (limits: Limits, format?: string) => Text> = {
  encrypted: () => ({
    en: 'It is encrypted. A copy without a password can be read.',
    zh: '它已加密。去掉密码后才能读取。',
  }),
  damaged: () => ({
    en: 'It is damaged or incomplete. Another copy may work.',
    zh: '它已损坏或不完整。可以换一份再试。',
  }),
  unknown: (_, format) => ({
    en: `Its format ${format ? `(${format}) is not one that can be read` : 'is unknown'}. Text, PDF, Office files and pictures work.`,
    zh: `${format ? `不支持它的格式（${format}）` : '它的格式未知'}。文本、PDF、Office 文档和图片都可以读取。`,
  }),
  expands: ({ unpackedMiB }) => ({
    en: `It unpacks to more than the limit of ${unpackedMiB} MB. A part of it may work.`,
    zh: `它解压后超过了 ${unpackedMiB} MB 的上限。可以只取其中一部分再试。`,
  }),
  time: ({ ms }) => ({
    en: `Reading it takes more than the limit of ${ms / 1000} s. A part of it may work.`,
    zh: `读取它的时间超过了 ${ms / 1000} 秒的上限。可以只取其中一部分再试。`,
  }),
  memory: ({ memoryMiB }) => ({
    en: `Reading it takes more than the limit of ${memoryMiB} MB of memory. A part of it may work.`,
    zh: `读取它所需的内存超过了 ${memoryMiB} MB 的上限。可以只取其中一部分再试。`,
  }),
  noEntry: () => ({
    en: 'It holds no file of that name. Read it without entry for its list.',
    zh: '其中没有这个文件。不带 entry 读取即可看到列表。',
  }),
  noPage: () => ({ en: 'It has no such page.', zh: '它没有这一页。' }),
};

const reader = fileURLToPath(new URL('./document-reader.js', import.meta.url));
const twoAtOnce = pLimit(2);

/** Throws a `UserError` that names the cause if the file is encrypted, damaged, unknown or past a limit. */
export async function readDocument(
  content: Buffer,
  { entry, page }: Request,
  signal: AbortSignal,
  limits = defaultLimits,
): Promise<Document> {
  if (!entry && isUtf8Text(content) && !textualFormatOf(content))
    return { text: new TextDecoder().decode(content), pictures: [] };
  const answer = await twoAtOnce(() => askReader<Read>([content], { entry, page, limits }, signal));
  if ('problem' in answer) throw new UserError(reasons[answer.problem](limits, answer.format));
  const pictures = answer.pictures.map(({ mediaType, base64 }) => ({
    mediaType,
    content: Buffer.from(base64, 'base64'),
  }));
  return { ...answer, pictures };
}

const searchLimits: Limits = { ...defaultLimits, ms: 90_000, characters: 100_000_000, unpackedMiB: 128, pictures: 0 };

/** Whether it is anywhere in the file, or in those inside it. Gives nothing if a limit ended the search. */
export async function searchDocument(
  content: Buffer,
  sought: Sought,
  signal: AbortSignal,
  limits = searchLimits,
): Promise<boolean | undefined> {
  // It may be secret, and anyone on the machine can read a process's arguments.
  const head = Buffer.from(JSON.stringify(sought));
  const job = { limits, soughtBytes: head.length };
  const answer = await twoAtOnce(() => askReader<{ found: boolean }>([head, content], job, signal));
  return 'problem' in answer ? undefined : answer.found;
}

async function askReader<Answer>(input: Buffer[], job: Job, signal: AbortSignal): Promise<Answer | Failure> {
  signal.throwIfAborted();
  const program = { argv: [process.execPath, '--no-warnings', reader, JSON.stringify(job)], env: {} };
  try {
    return JSON.parse(await runProgram(program, { input: Readable.from(input), signal }));
  } catch (error) {
    const problem = messageOf(error);
    if (problem === 'time' || problem === 'memory') return { problem };
    throw error;
  }
}
