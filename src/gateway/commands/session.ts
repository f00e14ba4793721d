import {
  changeable,
  changeSetting,
  type Editor,
  findSetting,
  naming,
  resetSettings,
  showValue,
} from '../../authority/setting-changes/change.ts';
import { settingChangeTexts } from '../../authority/setting-changes/texts.ts';
import { layers, type Setting } from '../../config/settings/setting.ts';
import type { SettingValues } from '../../config/settings/settings.ts';
import { text } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import type { Command, Handled, Incoming } from '../../feature.ts';
import { renameSession } from '../../session/records.ts';
import { UserError } from '../../util/errors.ts';
import { firstWord, oneLine } from '../../util/strings.ts';
import { compose, lines, type Text } from '../../util/text.ts';
import { commandTexts } from './texts.ts';

const texts = {
  heading: (name: string): Text => ({ en: `Settings of ${name}:`, zh: `${name} 的设置：` }),
  footer: {
    en: 'Change one with /session.set KEY VALUE. /session KEY explains it.',
    zh: '用 /session.set 键 值 修改；/session 键 可查看说明。',
  },
  takes: (expects: Text): Text => ({ en: `It takes ${expects.en}.`, zh: `可取值：${expects.zh}。` }),
  unknownLayer: (typed: string, layers: readonly string[]): Text => ({
    en: `There is no layer "${typed}". The layers, weakest first: ${layers.join(', ')}.`,
    zh: `没有“${typed}”这一层。各层从弱到强：${layers.join('、')}。`,
  }),
  named: (name: string): Text => ({ en: `This session is now called ${name}.`, zh: `本会话已命名为 ${name}。` }),
};

// Phones turn two hyphens into a dash.
const atOption = /^(?:--|[—–]-?)at(?:[=\s]+(\S*)|$)|\s(?:--|[—–]-?)at[=\s]+(\S+)$/i;
const nameOption = /^(?:[-—–]n|(?:--|[—–])name)(?:\s+|$)/i;

/** Takes `--at LAYER` from the start or the end of the arguments. */
function readLayer(args: string, { person, chat }: Incoming): { editor: Editor; rest: string } {
  const option = atOption.exec(args);
  const typed = option ? (option[1] ?? option[2] ?? '') : 'session';
  const layer = layers.find((each) => each === typed.toLowerCase());
  if (!layer) throw new UserError(texts.unknownLayer(oneLine(typed), layers));
  return { editor: { people: [person], session: chat, layer }, rest: args.replace(atOption, '').trim() };
}

function row(setting: Setting, values: SettingValues): Text {
  const value = showValue(setting, values.get(setting));
  return compose((language) => `${setting.key} = ${value[language]} [${values.sourceOf(setting)}]`);
}

async function show(core: Core, args: string, incoming: Incoming): Promise<Handled> {
  const { chat, settings } = incoming;
  const { editor, rest: key } = readLayer(args, incoming);
  const mine = await changeable(core, editor);
  if (key) {
    const setting = await findSetting(core, editor, key);
    return {
      reply: lines(
        mine.includes(setting) ? row(setting, settings) : setting.key,
        setting.help,
        texts.takes(setting.type.expects),
      ),
    };
  }
  if (mine.length === 0) return { reply: settingChangeTexts.nothingChangeable };
  return {
    reply: lines(
      texts.heading(chat.name || chat.id),
      ...mine.map((setting) => row(setting, settings)),
      '',
      texts.footer,
    ),
  };
}

async function rename(core: Core, typed: string, { person, chat }: Incoming): Promise<Handled> {
  await core.authority.demand(person, chat.address, naming, '/session.set -n');
  const name = oneLine(text.parse(typed) ?? '');
  if (!name) throw new UserError(commandTexts.usage('/session.set -n NAME'));
  return { reply: texts.named(name), changes: renameSession(chat.id, name) };
}

export function sessionCommands(core: Core): Command[] {
  const complete = (): string[] => core.settings.declared.map((setting) => setting.key);
  const isOfUse = async ({ person, chat }: Incoming): Promise<boolean> =>
    (await changeable(core, { people: [person], session: chat, layer: 'session' })).length > 0;
  const setUsage = '[--at LAYER] KEY VALUE';
  return [
    {
      name: 'session',
      usage: '[KEY]',
      help: { en: 'Show the settings that you may change', zh: '查看你可以修改的设置' },
      risk: 'safe',
      complete,
      isOfUse,
      run: (args, incoming) => show(core, args, incoming),
    },
    {
      name: 'session.set',
      usage: setUsage,
      help: { en: 'Change a setting, or name this chat with -n NAME', zh: '修改设置，或用 -n 名称 为本聊天命名' },
      risk: 'safe',
      complete,
      isOfUse,
      run(args, incoming) {
        if (nameOption.test(args)) return rename(core, args.replace(nameOption, ''), incoming);
        const { editor, rest } = readLayer(args, incoming);
        // People also write KEY=VALUE, KEY = VALUE and KEY: VALUE. A value may begin with such a sign, as `:)` does.
        const [key, value] = firstWord(rest.replace(/^([\w.]+)(?:[=:：]|\s+[=:：]\s)/, '$1 '));
        if (!key) throw new UserError(commandTexts.usage(`/session.set ${setUsage}`));
        return changeSetting(core, editor, key, value || undefined);
      },
    },
    {
      name: 'session.reset',
      usage: '[--at LAYER] [KEY]',
      help: { en: 'Let a setting be inherited again', zh: '让设置恢复继承' },
      risk: 'safe',
      complete,
      isOfUse,
      run(args, incoming) {
        const { editor, rest } = readLayer(args, incoming);
        return resetSettings(core, editor, rest || undefined);
      },
    },
  ];
}
