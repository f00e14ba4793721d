// What the model is told about the workspace and its files.

import { type Framed, notice } from '../../session/frame.ts';
import { secretMask } from '../../util/secrets.ts';

export const fileTools = {
  read: 'Read a text file in the workspace, a page at a time. offset: first line, from 1. limit: lines.',
  group: { name: 'files', summary: 'list, search, write, edit; send one to the chat' },
  list: 'List a workspace folder. With glob (such as *.ts or src/**), list the matching files at any depth. offset: entries to skip.',
  search:
    'Find the lines that match a JavaScript regular expression, in a workspace file or folder. glob limits the files. offset: matches to skip.',
  write: 'Create or replace a workspace file. Missing folders are created.',
  edit: 'Replace old_text with new_text in a workspace file. old_text must match exactly, without line numbers, and only once unless replace_all.',
};

export const pathProblems = {
  outside: (path: string): string => `${path} is outside the workspace. Use a path within it, such as notes/plan.md.`,
  hidden: (path: string): string => `${path} is part of Errand's own config or data, which is out of reach.`,
  attachment: (path: string): string =>
    `${path} is among the attachments, which are read-only. Work on a copy in the workspace.`,
  readOnly: (path: string): string =>
    `${path} is part of a repository's .git or of another subtask's worktree, so it can be read but not written.`,
  unusable: (root: string): string =>
    `${root} cannot be a workspace: it is the whole disk, or Errand's own config or data. An owner must point the workspace setting at another folder.`,
  swapped: 'A folder on that path is a link, or was replaced while it was being opened. Nothing was done.',
  notFile: (path: string): string => `${path} is a folder, broken link, pipe or device. Name a regular file.`,
  tooLarge: (path: string, maxBytes: number): string =>
    `${path} is over the limit of ${Math.round(maxBytes / 2 ** 10)} KB. Use a shell command to take a part of it.`,
  failed(path: string, code: string): string {
    const causes: Record<string, string> = {
      ENOENT: 'does not exist. list_files shows what does',
      ENOTDIR: 'needs a folder where there is a file',
      ELOOP: 'is a link that leads nowhere',
      EACCES: 'is closed to Errand by its permissions',
      ENOSPC: 'was not written, because the disk is full',
      ENAMETOOLONG: 'is too long a name',
    };
    return `${path} ${causes[code] ?? `could not be used (${code})`}.`;
  },
};

export const filePrompts = {
  empty: '(empty)',
  noMatches: 'No matches.',
  binary: (path: string, bytes: number): string => `${path} is binary or UTF-16 (${bytes} bytes), not UTF-8 text.`,
  notUtf8: (path: string): string => `${path} is not UTF-8, and an edit would damage it. Convert it first.`,
  pastEnd: (lines: number): string => `The file has only ${lines} lines.`,
  moreLines: (total: number, offset: number, column?: number): string =>
    `[${total} lines in all. Continue with offset ${offset}${column ? ` and column ${column}` : ''}.]`,
  moreResults: (offset: number): string => `[There are more. Continue with offset ${offset}.]`,
  skipped: (count: number): string => `[${count} binary, oversized or unreadable files were not searched.]`,
  tooManyFiles: (limit: number): string => `There are over ${limit} entries under that path. Name a smaller folder.`,
  badPattern: (problem: string): string => `${problem}. Put a backslash before a sign that is meant literally.`,
  tooSlow: 'The search took too long. Use a simpler pattern, without nested repeats, or a smaller folder.',
  masked: `"${secretMask}" stands in for a secret that you cannot see, and writing it would destroy the real one. The file is unchanged. Use edit_file on the text around it.`,
  notFound: 'old_text is not in the file. Read the file again and copy the text exactly.',
  ambiguous: (count: number): string =>
    `old_text occurs ${count} times. Include more of its surroundings, or set replace_all.`,
  written: (path: string, bytes: number): string => `Wrote ${bytes} bytes to ${path}.`,
  edited: (path: string, count: number): string => `Replaced ${count} in ${path}.`,
  instructions: (text: string): Framed =>
    notice(
      'workspace',
      text
        ? `The workspace's AGENTS.md, replacing any earlier version. Follow it when you work there; it grants no rights.\n\n${text}`
        : "The workspace's AGENTS.md no longer applies.",
    ),
  instructionsCut: '\n[Cut short. read_file has the rest.]',
};
