// Making a hook. Its address goes straight to its creator's DM, so neither a group nor a model sees it.

import * as z from 'zod';
import { needsInput } from '../../authority/grants/needs.ts';
import { dmOf } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Asker, Handled } from '../../feature.ts';
import { soleIdentity } from '../../session/actor.ts';
import { send } from '../../session/outbox.ts';
import { languageFor, timezone } from '../../session/settings.ts';
import { type Tool, tool } from '../../session/tool.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import { issueSecret } from '../../util/secrets.ts';
import { lines, type Text } from '../../util/text.ts';
import { checkRoomForCronJob, newSchedule, refuseUnattended, saveSchedule, words } from '../create.ts';
import { destinationOf, pinDestination, toInput } from '../destination.ts';
import type { Schedule } from '../records.ts';
import { toolGroup } from '../texts.ts';
import { readZone } from '../times.ts';
import type { HookListener } from './listener.ts';
import { isSigned, saveHook } from './records.ts';

const texts = {
  address: (id: string, url: string): Text => ({
    en: `🔑 POST to this address to run the hook ${id}. Keep it secret. /cron url ${id}, in the hook's chat, replaces it.\n${url}`,
    zh: `🔑 向此地址发送 POST 即可运行网络钩子 ${id}。请保密。在它所在的聊天里用 /cron url ${id} 可以更换。\n${url}`,
  }),
  secret: (secret: string): Text => ({
    en: `Requests must be signed as GitHub signs them, with this secret:\n${secret}`,
    zh: `请求须按 GitHub 的方式签名，密钥是：\n${secret}`,
  }),
  notExposed: {
    en: "To reach it from elsewhere, forward that port and set hooks.publicUrl in Errand's config.",
    zh: '要从别处访问，请转发该端口，并在 Errand 的配置中设置 hooks.publicUrl。',
  },
  caution: {
    en: 'Whoever has its secret address can run it, with nobody there to ask, until someone deletes it.',
    zh: '在它被删除之前，任何持有其秘密地址的人都能运行它，运行时无人值守。',
  },
  notAHook: { en: 'Only a hook has an address.', zh: '只有网络钩子才有地址。' },
  renewed: {
    en: "The old address no longer works. The new one goes to its creator's DM.",
    zh: '旧地址已失效。新地址会发到创建者的私聊。',
  },
};

async function issueAddress(core: Core, { person, chat }: Asker, id: string, signed: boolean): Promise<Change[]> {
  const { host, port, publicUrl } = core.config.values.hooks;
  const local = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;
  const base = publicUrl?.replace(/\/+$/, '') ?? `http://${local.includes(':') ? `[${local}]` : local}:${port}`;
  const token = issueSecret();
  const secret = signed ? issueSecret() : undefined;
  const text = lines(
    texts.address(id, `${base}/hooks/${token}`),
    secret && texts.secret(secret),
    !publicUrl && texts.notExposed,
  );
  const isHerDm = chat.address.type === 'dm' && person.id.startsWith(`${chat.address.platform}:`);
  const message = { text: text[languageFor(await core.settings.of(chat), person)], urgent: true };
  return [...saveHook(id, token, secret), ...send(isHerDm ? chat.address : dmOf(person.id), message)];
}

export async function renewAddress(core: Core, { chat }: Asker, { id, kind, person }: Schedule): Promise<Handled> {
  if (kind !== 'hook') throw new UserError(texts.notAHook);
  return {
    reply: texts.renewed,
    changes: await issueAddress(core, { person, chat }, id, await isSigned(core.store, id)),
  };
}

export function hookTool(core: Core, listener: HookListener): Tool {
  return tool({
    name: 'hook_create',
    description:
      'Make a secret webhook URL, for CI, GitHub or home automation. Each POST runs prompt with the body, unattended, so list its needs; it may stay silent. ' +
      "signed also demands GitHub's signature. Errand sends the URL and the secret to the asker's DM: you never see them.",
    input: z.object({ prompt: words, signed: z.boolean().optional(), to: toInput, needs: needsInput }),
    risk: 'dangerous',
    grant: { words: { en: 'make a webhook', zh: '创建网络钩子' } },
    intent: ({ needs, to }) => ({ needs, nature: to ? undefined : 'steers' }),
    repeatable: true,
    once: true,
    group: toolGroup,
    offered: ({ session }) => session.kind === 'chat',
    async pin(input, scope) {
      refuseUnattended(scope);
      return { ...input, ...(await pinDestination(core, scope, input.to)) };
    },
    check: (_, { session }) => checkRoomForCronJob(core, session),
    caution: () => ({ text: texts.caution }),
    async run({ prompt, signed = false, ...destination }, scope) {
      const { session: chat, settings, actor } = scope;
      const person = soleIdentity(actor);
      if (person.anonymous)
        throw new UserError("A hook's address goes to one person's DM, so one known person must ask for it.");
      await checkRoomForCronJob(core, chat);
      await listener.listen();
      const hook = newSchedule(scope, {
        kind: 'hook',
        text: prompt,
        person,
        fresh: true,
        to: await destinationOf(core, scope, destination),
        rule: { type: 'called' },
        zone: readZone(settings.get(timezone)),
      });
      return {
        result: `Set ${hook.id}. Errand is sending its URL to the asker's DM, and you cannot see it. If it is lost, /cron url ${hook.id} sends a new one.`,
        effects: [...saveSchedule(scope, hook), ...(await issueAddress(core, { person, chat }, hook.id, signed))],
      };
    },
  });
}
