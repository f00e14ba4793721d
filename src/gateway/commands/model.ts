import { changeable, changeSetting, resetSettings } from '../../authority/setting-changes/change.ts';
import type { SettingValues } from '../../config/settings/settings.ts';
import type { Core } from '../../core.ts';
import type { Command } from '../../feature.ts';
import { someOf } from '../../model/facts/verify.ts';
import { model } from '../../session/settings.ts';
import { lines, type Text } from '../../util/text.ts';

export function showModel(settings: SettingValues): Text {
  const name = settings.get(model);
  return { en: `Model: ${name || 'none'}`, zh: `模型：${name || '未设置'}` };
}

const howToChange = (choices: readonly string[]): Text => ({
  en: `Change it with /model and one of: ${choices.join(', ')}`,
  zh: `更换请发送 /model 加上其中之一：${choices.join('、')}`,
});

/** `/model` is a shortcut to the `model` setting, and needs the same rights. */
export function modelCommand(core: Core): Command {
  return {
    name: 'model',
    usage: '[MODEL | reset]',
    help: { en: "Show or change this chat's model", zh: '查看或更换本聊天的模型' },
    risk: 'safe',
    async run(args, { person, chat, settings }) {
      const editor = { people: [person], session: chat, layer: 'session' } as const;
      if (/^(reset|default|inherit|重置)$/i.test(args)) return resetSettings(core, editor, model.key);
      if (args) return changeSetting(core, editor, model.key, args);
      const { providers, modelAliases } = core.config.values;
      // Only someone who may choose a model makes Errand ask the providers.
      const mayChoose = (await changeable(core, editor)).includes(model);
      const offer = async (id: string): Promise<string[]> => someOf(id, mayChoose ? await core.models.list(id) : []);
      const listed = await Promise.all(Object.keys(providers).map(offer));
      const choices = [...listed.flat(), ...Object.keys(modelAliases)];
      return { reply: lines(showModel(settings), choices.length > 0 && howToChange(choices)) };
    },
  };
}
