import { lines, type Text } from './text.ts';

const nothingChangeable: Text = {
  en: 'There is no setting that you may change here.',
  zh: '这里没有你可以修改的设置。',
};

const youCanChange = (keys: readonly string[]): Text =>
  keys.length > 0
    ? { en: `You can change: ${keys.join(', ')}`, zh: `你可以修改：${keys.join('、')}` }
    : nothingChangeable;

export const settingChangeTexts = {
  nothingChangeable,
  unknown: (key: string, meant: string | undefined, keys: readonly string[]): Text =>
    lines(
      {
        en: `There is no setting "${key}".${meant ? ` Did you mean ${meant}?` : ''}`,
        zh: `没有“${key}”这项设置。${meant ? `你是指 ${meant} 吗？` : ''}`,
      },
      youCanChange(keys),
    ),
  ambiguous: (key: string, matches: readonly string[], keys: readonly string[]): Text =>
    lines(
      { en: `"${key}" could be ${matches.join(' or ')}.`, zh: `“${key}”可能是 ${matches.join(' 或 ')}。` },
      youCanChange(keys),
    ),
  inapplicable: (key: string, keys: readonly string[]): Text =>
    lines({ en: `${key} does not apply here.`, zh: `${key} 不适用于这里。` }, youCanChange(keys)),
  valueMissing: (key: string, expects: Text): Text => ({
    en: `${key} needs a value: ${expects.en}.`,
    zh: `${key} 需要一个值：${expects.zh}。`,
  }),
  noSuchLayerHere: (layer: string): Text => ({
    en: `There is no ${layer} layer here. Leave out --at to change this chat.`,
    zh: `这里没有 ${layer} 层。去掉 --at 即可修改本聊天。`,
  }),
  layerNeeds: (layer: string, adminMay: boolean): Text => ({
    en: `Changing the ${layer} layer needs ${adminMay ? 'level 2' : 'the owner'}.`,
    zh: `修改 ${layer} 层需要${adminMay ? ' 2 级' : '主人'}。`,
  }),
  onlyOwnerLoosens: { en: 'Only an owner can loosen permissionMode.', zh: '只有主人可以放宽 permissionMode。' },
  globalNeedsKey: {
    en: 'The global layer is your config file, so name the key to remove.',
    zh: 'global 层就是配置文件，请指明要移除的键。',
  },
  changed: (key: string, value: Text, layer: string, shadowedBy: string | undefined): Text => ({
    en: `${key} is now ${value.en} (${layer} layer), from the next turn.${shadowedBy ? ` Here the ${shadowedBy} layer still overrides it.` : ''}`,
    zh: `${key} 已设为 ${value.zh}（${layer} 层），从下一轮起生效。${shadowedBy ? `不过这里仍以 ${shadowedBy} 层为准。` : ''}`,
  }),
  reset: (key: string | undefined, layer: string): Text => ({
    en: `${key ?? 'Each setting that you may change'} is inherited again (${layer} layer cleared).`,
    zh: `${key ?? '你可以修改的各项设置'} 已恢复继承（已清除 ${layer} 层）。`,
  }),
};
