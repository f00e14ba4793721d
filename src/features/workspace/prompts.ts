// The words for the model that several files of the workspace share.

import { secretMask } from '../../util/secrets.ts';

export const fileGroup = {
  name: 'files',
  summary:
    'list, search, write_file {path, content}, edit_file {path, old_text, new_text}, send_file {path or name+content}',
};

export const pathProblems = {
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

export const maskedSecret = `"${secretMask}" stands in for a secret that you cannot see, and writing it would destroy the real one. The file is unchanged. Use edit_file on the text around it.`;
