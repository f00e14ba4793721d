// Applies edits of the config to the running process, and tells the owner of whatever could not be applied.
import { isOwnersDm, ownersDms } from '../authority/cards/routes.ts';
import { idleRules } from '../authority/rules.ts';
import type { Applied } from '../config/config.ts';
import { release } from '../config/location.ts';
import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { send } from '../session/outbox.ts';
import { topic } from '../store/store.ts';
import { messageOf } from '../util/errors.ts';
import { randomId } from '../util/ids.ts';
import { inLanguage, lines, type Text } from '../util/text.ts';

const texts = {
  help: { en: 'Read the config and .env again', zh: '重新读取配置和 .env' },
  version: { en: 'Which version of Errand I am', zh: '查看 Errand 的版本' },
  unchanged: { en: 'The config was read again, and is up to date.', zh: '已重新读取配置，当前已是最新。' },
  changed: (keys: string[]): Text => ({
    en: `The config was reloaded. Changed: ${keys.join(', ')}.`,
    zh: `已重新加载配置。变更：${keys.join('、')}。`,
  }),
  needRestart: (keys: string[]): Text => ({
    en: `Restart Errand for these to take effect: ${keys.join(', ')}.`,
    zh: `以下配置需要重启 Errand 才能生效：${keys.join('、')}。`,
  }),
  refused: (problem: string): Text => ({
    en: `The config was not reloaded, so I go on as before.\n${problem}`,
    zh: `配置未能重新加载，仍按原配置运行。\n${problem}`,
  }),
  seeDm: { en: 'The details are in your DM with me.', zh: '详情见私聊。' },
  done: { en: 'The config was reloaded.', zh: '已重新加载配置。' },
};

/** SIGHUP has reached this process. */
export const reloadSignalled = topic<null>('config.signalled', 'local');
/** The process with this id has been asked to reload, so the others do the same. */
const reloadAsked = topic<string>('config.reload', 'shared');

interface Outcome {
  report: Text;
  /** What the owner has to act on. */
  problem?: Text;
}

function outcomeOf({ changed, needRestart }: Applied): Outcome {
  const problem = needRestart.length > 0 ? texts.needRestart(needRestart) : undefined;
  const applied = changed.length > 0 && texts.changed(changed);
  return { report: applied || problem ? lines(applied, problem) : texts.unchanged, problem };
}

export function reloadFeature(core: Core): Feature {
  const { config, store, log } = core;
  // It is read now, since an upgrade replaces the package while this process still runs.
  const version = release();
  const processId = randomId();
  const stopping = new AbortController();
  let listeners: (() => void)[] = [];
  /** A problem that outlasts several edits is sent once. */
  let lastProblem: string | undefined;

  async function reload(retry: boolean): Promise<Outcome & { isNews: boolean }> {
    const outcome = await config.reload({ retry }).then(outcomeOf, (error): Outcome => {
      const problem = texts.refused(core.mask(messageOf(error)));
      return { report: problem, problem };
    });
    const isNews = outcome.problem?.en !== lastProblem;
    lastProblem = outcome.problem?.en;
    if (retry || outcome.report !== texts.unchanged) log[outcome.problem ? 'warn' : 'info'](outcome.report.en);
    return { ...outcome, isNews };
  }

  /** Each process writes only to the platforms that it serves, so a cluster tells the owner once. */
  async function reloadAndTell(retry: boolean): Promise<void> {
    try {
      const { problem, isNews } = await reload(retry);
      if (!problem || !isNews) return;
      const served = (await ownersDms(core)).filter(({ address }) => core.platforms.adapter(address.platform));
      await store.commit(
        served.flatMap(({ address, language }) => send(address, { text: inLanguage(problem, language) })),
      );
    } catch (error) {
      log.warn(`The owner could not be told about the config: ${messageOf(error)}`);
    }
  }

  function warnOfNewIdleRules(): () => void {
    let known = idleRules(core);
    return () => {
      const current = idleRules(core);
      for (const warning of current) if (!known.includes(warning)) log.warn(warning);
      known = current;
    };
  }

  return {
    name: 'reload',
    commands: [
      {
        name: 'version',
        help: texts.version,
        risk: 'safe',
        run: () => ({ reply: `Errand ${version}` }),
      },
      {
        name: 'reload',
        help: texts.help,
        risk: 'owner',
        async run(_, { chat }) {
          const { report, problem } = await reload(true);
          const changes = [reloadAsked(processId)];
          if (isOwnersDm(core.authority, chat.address)) return { reply: report, changes };
          if (!problem) return { reply: texts.done, changes };
          // A problem names paths and keys, which are not for a group.
          const dms = await ownersDms(core);
          const details = dms.flatMap(({ address, language }) => send(address, { text: inLanguage(report, language) }));
          return { reply: texts.seeDm, changes: [...changes, ...details] };
        },
      },
    ],
    start() {
      void config.watch(() => reloadAndTell(false), stopping.signal);
      listeners = [
        config.follow({ apply: warnOfNewIdleRules() }),
        store.on(reloadAsked, (asker) => void (asker === processId || reloadAndTell(true))),
        store.on(reloadSignalled, () => void reloadAndTell(true).then(() => store.announce(reloadAsked(processId)))),
      ];
    },
    stop() {
      stopping.abort();
      for (const stopListening of listeners) stopListening();
    },
  };
}
