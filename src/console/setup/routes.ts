// The routes under /api/setup. Like the rest of the API, they open to the owner's token alone.
import { type Context, Hono } from 'hono';
import pLimit from 'p-limit';
import * as z from 'zod';
import { worthMasking } from '../../config/secrets.ts';
import type { Core } from '../../core.ts';
import { runChecks } from '../../setup/checks.ts';
import { masked } from '../answers.ts';
import { bodyOf } from '../body.ts';
import { edited } from '../events.ts';
import { NotFound } from '../lookup.ts';
import { authority } from './authority.ts';
import { agents, personas, skills } from './files.ts';
import type { Item, Part } from './item.ts';
import { mcpServers } from './mcp-servers.ts';
import { models } from './models.ts';
import { platforms } from './platforms.ts';
import { showProgress } from './progress.ts';
import { search } from './search.ts';
import type { FindingLine, PartName, PartView } from './shapes.ts';
import { remove, submit } from './submit.ts';

const parts: Record<PartName, Part> = {
  models,
  platforms,
  search,
  mcp: mcpServers,
  skills,
  agents,
  personas,
  authority,
};

const id = z.string().min(1).max(1000);
const bodies = {
  save: z.strictObject({
    id,
    values: z.record(z.string(), z.string()).default({}),
    anyway: z.boolean().default(false),
  }),
  remove: z.strictObject({ id }),
};

export function createSetupApi(core: Core): Hono {
  const api = new Hono();
  // A plan is made from the part as it stands, so two of them must not overlap.
  const queues = new Map(Object.keys(parts).map((name) => [name, pLimit(1)]));

  async function itemsOf({ req }: Context): Promise<Item[]> {
    const name = req.param('part') ?? '';
    if (!Object.hasOwn(parts, name)) throw new NotFound(name);
    return parts[name as PartName](core);
  }

  async function change(context: Context, wanted: string, run: (item: Item) => Promise<Response>): Promise<Response> {
    const queue = queues.get(context.req.param('part') ?? '') ?? pLimit(1);
    return queue(async () => {
      const item = (await itemsOf(context)).find((each) => each.id === wanted);
      if (!item) throw new NotFound(wanted);
      const answer = await run(item);
      await core.store.commit([edited(null)]);
      return answer;
    });
  }

  api.get('/progress', async () => masked(core, await showProgress(core)));
  // People share pictures of a log, and the console's own link is in it.
  api.get('/log', () =>
    masked(core, { lines: (core.log.recent?.() ?? []).map((line) => line.replace(/\?token=[\w-]+/g, '')) }),
  );
  // The checks call the model and start servers, so reading a page must not run them.
  api.post('/doctor', async () => {
    const findings: FindingLine[] = [];
    for await (const finding of runChecks(core)) findings.push(finding);
    return masked(core, { findings });
  });
  api.get('/:part', async (context) => {
    const items = (await itemsOf(context)).map(({ key: _, plan: __, remove, ...form }) => ({
      ...form,
      isRemovable: remove !== undefined,
    }));
    return masked(core, { items } satisfies PartView);
  });
  api.post('/:part/save', async (context) => {
    const { id, values, anyway } = await bodyOf(context, bodies.save);
    return change(context, id, async (item) => {
      const { answer, secrets } = await submit(core, item, values, anyway);
      return masked(
        { ...core, config: { ...core.config, secrets: worthMasking([...secrets, ...core.config.secrets]) } },
        answer,
      );
    });
  });
  api.post('/:part/remove', async (context) => {
    const { id } = await bodyOf(context, bodies.remove);
    return change(context, id, async (item) => masked(core, await remove(core, item)));
  });
  return api;
}
