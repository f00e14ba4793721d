import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import * as z from 'zod';
import type { Core } from '../../core.ts';
import { frame } from '../../session/frame.ts';
import { outside } from '../../session/origin.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { sql } from '../../store/database.ts';
import { UserError } from '../../util/errors.ts';
import { readDocument } from '../documents/read.ts';
import { partOfFile, showInResult } from '../documents/tools.ts';

const unknown = 'No such file was sent to this chat, or it has been deleted. Give the path of an attachment.';

/** Unlike `read_file` it needs no rights, because it reaches only what was sent to this very chat. */
export function readAttachment(core: Core): Tool {
  return tool({
    name: 'read_attachment',
    description:
      'Read more of a file that was sent to this chat. entry: a file in an archive or e-mail. page: where to start in a PDF.',
    group: { name: 'output', summary: 'read long output' },
    input: z.object({ path: z.string().trim(), ...partOfFile }),
    risk: 'safe',
    readOnly: true,
    repeatable: true,
    origin: outside('attachment'),
    async run({ path, ...part }, scope) {
      const uploads = await core.store.all<{ path: string }>(
        sql`SELECT path FROM errand_uploads WHERE session_id = ${scope.session.rootId}`,
      );
      // The model was given the real path, which differs where the data folder is a link.
      const upload = uploads.find((each) => basename(each.path) === basename(path));
      const content = upload && (await readFile(upload.path).catch(() => undefined));
      if (!content) throw new UserError(unknown);
      const document = await readDocument(content, part, scope.signal);
      return showInResult(core, scope, document, (text) => frame('result', { from: 'attachment' }, text));
    },
  });
}
