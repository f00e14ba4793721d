import type { ConfigFile } from '../../config/config.ts';
import { type Answers, faultIn, isConnected, type Offer, offers, sectionAt } from '../../config/platform-setups.ts';
import { platformStep } from '../../setup/steps.ts';
import { lines, type Text } from '../../util/text.ts';
import {
  addressAt,
  FieldError,
  type Item,
  type Part,
  removalOf,
  secretField,
  secretNeededAgain,
  type Values,
} from './item.ts';
import type { Field } from './shapes.ts';

const texts = {
  apiRoot: { en: 'API address', zh: 'API 地址' },
  apiRootHint: { en: 'Only for a relay, or an API server of your own.', zh: '仅在使用中转或自建 API 服务时填写。' },
  like: (example = ''): Text => ({ en: `Write it like ${example}`, zh: `请按这个格式填写：${example}` }),
  install: (command: string): Text => ({
    en: `It needs a plugin. First run: ${command}`,
    zh: `需要一个插件，请先运行：${command}`,
  }),
};

type Saved = Record<string, unknown> | undefined;

const textAt = (saved: Saved, key: string): string | undefined => saved?.[key]?.toString();

function fieldsOf({ questions, path }: Offer, saved: Saved): Field[] {
  const asked = questions.map(
    ({ key, label, variable, usual, form }): Field =>
      variable
        ? secretField(key, label, Boolean(saved?.[key]))
        : { key, label, value: textAt(saved, key) ?? usual, example: form?.example },
  );
  const apiRoot = {
    key: 'apiRoot',
    label: texts.apiRoot,
    hint: texts.apiRootHint,
    value: textAt(saved, 'apiRoot'),
    optional: true,
  };
  return path.length > 0 ? asked : [...asked, apiRoot];
}

/** Only what differs from the config, so that references in it stay. */
function changedAnswers(offer: Offer, saved: Saved, values: Values): Answers {
  const given = { ...values, ...(values.apiRoot && { apiRoot: addressAt(values, 'apiRoot') }) };
  const changed = Object.entries(given).filter(([key, value]) => value && value !== textAt(saved, key));
  const isElsewhere = ['apiRoot', 'endpoint', 'platform'].some(
    (key) => key in values && values[key] !== textAt(saved, key),
  );
  for (const question of offer.questions) {
    const { key, variable, form } = question;
    if (variable && isElsewhere && !values[key]) throw secretNeededAgain(key);
    if (faultIn(question, values[key] ?? '')) throw new FieldError(key, texts.like(form?.example));
  }
  return Object.fromEntries(changed) as Answers;
}

function itemFor(config: ConfigFile, offer: Offer): Item {
  const { platform, label, adapter, path, instructions, packages } = offer;
  const key = ['adapters', adapter, ...path];
  const saved = sectionAt(config.values, key);
  const install = packages && texts.install(`npm install --prefix "${config.dir}" ${packages.join(' ')}`);
  return {
    id: platform,
    key,
    title: platform === 'lark' ? { en: label, zh: '飞书或 Lark' } : label,
    isNew: !isConnected(config.values, offer),
    instructions: lines(instructions, install),
    fields: fieldsOf(offer, saved),
    plan(values, secrets) {
      const answers = changedAnswers(offer, saved, values);
      if (!saved?.apiRoot || !('apiRoot' in values) || values.apiRoot)
        return platformStep(config, secrets, offer, answers);
      // The relay is given up, so the trial must not go through it.
      const adapters = { [adapter]: { ...saved, apiRoot: undefined } };
      const { check, set } = platformStep(
        { ...config, values: { ...config.values, adapters } },
        secrets,
        offer,
        answers,
      );
      return { check, set: [...set, { key: [...key, 'apiRoot'] }] };
    },
    remove: removalOf(config, key),
  };
}

export const platforms: Part = ({ config }) => offers.map((offer) => itemFor(config, offer));
