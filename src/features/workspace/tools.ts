import { isUtf8 } from 'node:buffer';
import * as z from 'zod';
import type { Core } from '../../core.ts';
import { type Origin, outside } from '../../session/origin.ts';
import type { Scope } from '../../session/scope.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { KeyedMutex } from '../../util/async.ts';
import { UserError } from '../../util/errors.ts';
import { secretMask } from '../../util/secrets.ts';
import { readDocument } from '../documents/read.ts';
import { partOfFile, showInResult } from '../documents/tools.ts';
import { recordWrite } from './authorship.ts';
import { isWithin } from './folders.ts';
import { asDiff, changingGrant, intentOnPath, intentToChange, readingGrant, riskOfReading } from './grants.ts';
import { enterWorkspace, readInside, resolveInside, type Workspace, writeInside } from './paths.ts';
import { fileGroup as group, maskedSecret } from './prompts.ts';
import { applyEdit, maxFileBytes, pageOf } from './text.ts';

/** Whatever can be sent as an attachment can be read. */
const largestReadBytes = 20 * 2 ** 20;

const path = z.string();
const atLeast = (least: number): z.ZodOptional<z.ZodType<number>> =>
  z.coerce
    .number()
    .transform((value) => Math.max(Math.floor(value), least))
    .optional();
// The glob library never returns from a pattern that ends in several backslashes.
const glob = z
  .string()
  .max(500)
  .refine((text) => !text.endsWith('\\'), 'A glob cannot end in a backslash. Write folders with "/".');
const selection = { path: path.optional(), glob: glob.optional(), offset: atLeast(0) };
const reading = {
  risk: 'sensitive',
  nature: 'reads',
  grant: readingGrant,
  readOnly: true,
  repeatable: true,
  concurrent: true,
} as const;

/** Only people with the right put files in the workspace, but anyone can send an attachment. */
async function originAt(workspace: Workspace, file = '.'): Promise<Origin | undefined> {
  return isWithin(workspace.attachments, await resolveInside(workspace, file)) ? outside('attachment') : undefined;
}

export function readingTools(core: Core): Tool[] {
  const read = tool({
    ...reading,
    name: 'read_file',
    description:
      'Read a workspace file (text, document, picture), a page at a time. offset: first line, from 1. limit: lines.',
    input: z.object({ path, offset: atLeast(1), limit: atLeast(1), column: atLeast(1), ...partOfFile }),
    riskOf: ({ path }, scope) => riskOfReading(core.config, scope, path),
    intent: ({ path }, scope) => intentOnPath(core.config, scope, 'file', path),
    async run(input, scope) {
      const workspace = await enterWorkspace(core.config, scope);
      const document = await readDocument(
        await readInside(workspace, input.path, largestReadBytes),
        input,
        scope.signal,
      );
      // Masked first, or the end of a page could cut a secret in two.
      const outcome = await showInResult(core, scope, document, (text) => pageOf(core.mask(text), input));
      return { ...outcome, origin: await originAt(workspace, input.path) };
    },
  });
  const list = tool({
    ...reading,
    name: 'list_files',
    description:
      'List a workspace folder. With glob (such as *.ts or src/**), list the matching files at any depth. offset: entries to skip.',
    group,
    listedIn: ['subtask', 'run'],
    input: z.object(selection),
    riskOf: ({ path }, scope) => riskOfReading(core.config, scope, path),
    intent: ({ path }, scope) => intentOnPath(core.config, scope, 'folder', path),
    async run(input, scope) {
      const { listFiles } = await import('./find.ts');
      const workspace = await enterWorkspace(core.config, scope);
      return { result: await listFiles(workspace, input, scope.signal), origin: await originAt(workspace, input.path) };
    },
  });
  const search = tool({
    ...reading,
    name: 'search_files',
    description:
      'Find the lines that match a JavaScript regular expression, in a workspace file or folder. glob limits the files. offset: matches to skip.',
    group,
    listedIn: ['subtask', 'run'],
    input: z.object({ pattern: z.string().min(1).max(2000), ...selection, ignore_case: z.boolean().optional() }),
    riskOf: ({ path }, scope) => riskOfReading(core.config, scope, path),
    intent: ({ path }, scope) => intentOnPath(core.config, scope, 'folder', path),
    async run(input, scope) {
      const { searchFiles } = await import('./find.ts');
      const workspace = await enterWorkspace(core.config, scope);
      const result = await searchFiles(workspace, input, { signal: scope.signal, secrets: core.config.secrets });
      return { result, origin: await originAt(workspace, input.path) };
    },
  });
  return [read, list, search];
}

export function writingTools(core: Core, changed: (scope: Scope) => void): Tool[] {
  // Subtasks share a workspace, and one's edit must not undo another's.
  const files = new KeyedMutex();
  async function change(scope: Scope, file: string, act: (workspace: Workspace) => Promise<string>): Promise<string> {
    const workspace = await enterWorkspace(core.config, scope);
    const said = await files.run(await resolveInside(workspace, file), () => act(workspace));
    changed(scope);
    return said;
  }

  const write = tool({
    name: 'write_file',
    description: 'Create or replace a workspace file. Missing folders are created.',
    group,
    listedIn: ['subtask', 'run'],
    input: z.object({ path, content: z.string() }),
    risk: 'restricted',
    grant: changingGrant,
    intent: ({ path }, scope) => intentToChange(core.config, scope, path),
    repeatable: true,
    check({ content }) {
      if (content.includes(secretMask)) throw new UserError(maskedSecret);
    },
    run: async (input, scope) => ({
      result: await change(scope, input.path, async (workspace) => {
        await recordWrite(core, scope, workspace, { path: input.path, text: input.content });
        await writeInside(workspace, input.path, input.content);
        return `Wrote ${Buffer.byteLength(input.content)} bytes to ${input.path}.`;
      }),
    }),
  });
  const edit = tool({
    name: 'edit_file',
    description:
      'Replace old_text with new_text in a workspace file. old_text must match exactly, without line numbers, and only once unless replace_all.',
    group,
    listedIn: ['subtask', 'run'],
    input: z.object({ path, old_text: z.string().min(1), new_text: z.string(), replace_all: z.boolean().optional() }),
    risk: 'restricted',
    grant: changingGrant,
    intent: ({ path }, scope) => intentToChange(core.config, scope, path),
    present: async ({ old_text, new_text, ...rest }) => ({ ...rest, change: await asDiff(old_text, new_text) }),
    run: async (input, scope) => ({
      result: await change(scope, input.path, async (workspace) => {
        const bytes = await readInside(workspace, input.path, maxFileBytes);
        if (!isUtf8(bytes))
          throw new UserError(`${input.path} is not UTF-8, and an edit would damage it. Convert it first.`);
        const before = bytes.toString();
        const { text, count } = applyEdit(before, input);
        await recordWrite(core, scope, workspace, { path: input.path, text, before });
        await writeInside(workspace, input.path, text);
        return `Replaced ${count} in ${input.path}.`;
      }),
    }),
  });
  return [write, edit];
}
