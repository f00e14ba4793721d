// `/grants` lists what has been allowed ahead in a chat, and takes it back.
import type { Asker, Command } from '../../feature.ts';
import { allTools } from '../../session/toolbox.ts';
import { UserError } from '../../util/errors.ts';
import { listedWords, pick } from '../../util/picking.ts';
import { firstWord, oneLine } from '../../util/strings.ts';
import { compose, lines, type Text } from '../../util/text.ts';
import { accountIn } from '../judgement.ts';
import type { AuthorityServices } from '../services.ts';
import { type Grant, lastingGrants, revokeGrant } from './grants.ts';
import { describeNeed } from './needs.ts';

const usage = '[revoke ID… | all]';
const mostListed = 50;

const texts = {
  none: { en: 'You have allowed nothing ahead here.', zh: '你在这里没有预先允许任何操作。' },
  older: (count: number): Text => ({
    en: `and ${count} older, which the console lists`,
    zh: `另有 ${count} 项较早的授权，可在控制台查看`,
  }),
  howToRevoke: { en: '/grants revoke ID takes one back.', zh: '用 /grants revoke ID 撤销。' },
  usage: { en: `Usage: /grants ${usage}`, zh: `用法：/grants ${usage}` },
  noSuchGrant: (id: string): Text => ({
    en: `There is no grant ${id} of yours here. /grants lists them.`,
    zh: `这里没有你的授权 ${id}。用 /grants 查看。`,
  }),
  revoked: (count: number): Text => ({
    en: `Revoked ${count} grant${count === 1 ? '' : 's'}. Such calls ask again from now on.`,
    zh: `已撤销 ${count} 项授权。此类调用今后会重新询问。`,
  }),
};

/** What a grant is for, as in "this chat" or "subtask Fix the test". */
export async function holderOf({ sessions }: AuthorityServices, { sessionId, rootId, task }: Grant): Promise<Text> {
  if (task) return { en: `schedule ${task}`, zh: `定时任务 ${task}` };
  if (sessionId === rootId) return { en: 'the whole chat', zh: '整个聊天' };
  const name = oneLine((await sessions.get(sessionId))?.name ?? sessionId);
  return { en: `task "${name}"`, zh: `任务“${name}”` };
}

function givenBy(services: AuthorityServices, { person }: Asker): (grant: Grant) => boolean {
  return ({ giver }) => accountIn(services, { people: [person] }, giver) !== undefined;
}

/** An owner sees everyone's. */
async function visibleGrants(services: AuthorityServices, asker: Asker): Promise<Grant[]> {
  const grants = await lastingGrants(services.store, asker.chat.id);
  return services.authority.isOwner(asker.person) ? grants : grants.filter(givenBy(services, asker));
}

async function lineOf(services: AuthorityServices, grant: Grant): Promise<Text> {
  const need = describeNeed(grant.need, allTools(services.features));
  const holder = await holderOf(services, grant);
  return compose((language) =>
    [grant.id, oneLine(need[language], 300), holder[language], oneLine(grant.giver.name)].join(' · '),
  );
}

export function grantsCommand(services: AuthorityServices): Command {
  return {
    name: 'grants',
    usage,
    help: { en: 'List or revoke what you have allowed ahead', zh: '查看或撤销你预先允许的操作' },
    risk: 'safe',
    complete: () => ['revoke'],
    async run(args, incoming) {
      const grants = await visibleGrants(services, incoming);
      if (/^(list|show)?$/i.test(args)) {
        const rows = await Promise.all(grants.slice(0, mostListed).map((grant) => lineOf(services, grant)));
        const more = grants.length > mostListed && texts.older(grants.length - mostListed);
        return { reply: rows.length > 0 ? lines(...rows, more, '', texts.howToRevoke) : texts.none };
      }
      const [verb, rest] = firstWord(args);
      if (!/^(revoke|delete|remove|撤销)$/i.test(verb) || !rest) throw new UserError(texts.usage);
      const find = (word: string): Grant => {
        const grant = grants.find(({ id }) => id === word.toLowerCase());
        if (!grant) throw new UserError(texts.noSuchGrant(oneLine(word)));
        return grant;
      };
      const chosen = pick(grants, listedWords(rest), { isMine: givenBy(services, incoming), find });
      const changes = chosen.flatMap((grant) => revokeGrant(grant, incoming.person, incoming.now));
      return { reply: texts.revoked(chosen.length), changes };
    },
  };
}
