import { changeSetting, resetSettings } from '../../authority/setting-changes/change.ts';
import type { Core } from '../../core.ts';
import type { Command } from '../../feature.ts';
import { model } from '../../session/settings.ts';
import { lines } from '../../util/text.ts';
import { statusTexts, modelCommandTexts as texts } from './texts.ts';

/** A short way to the `model` setting, with the same rights. */
export function modelCommand(core: Core): Command {
  return {
    name: 'model',
    usage: '[MODEL | reset]',
    help: texts.help,
    risk: 'safe',
    run(args, { person, chat, settings }) {
      const editor = { people: [person], session: chat, layer: 'session' } as const;
      if (/^(reset|default|inherit|重置)$/i.test(args)) return resetSettings(core, editor, model.key);
      if (args) return changeSetting(core, editor, model.key, args);
      const { providers, modelAliases } = core.config.values;
      const choices = [...Object.keys(providers).map((id) => `${id}/…`), ...Object.keys(modelAliases)];
      return { reply: lines(statusTexts.model(settings.get(model)), choices.length > 0 && texts.how(choices)) };
    },
  };
}
