import { lines, type Text } from '../../util/text.ts';

const nothingChangeable: Text = {
  en: 'There is no setting that you may change here.',
  zh: '这里没有你可以修改的设置。',
};

const youCanChange = (keys: readonly string[]): Text =>
  keys.length > 0
    ? { en: `You can change: ${keys.join(', ')}`, zh: `你可以修改：${keys.join('、')}` }
    : nothingChangeable;

const overridden = (layer: string | undefined): Text =>
  layer
    ? { en: ` Here the ${layer} layer still overrides it.`, zh: `不过这里仍以 ${layer} 层为准。` }
    : { en: '', zh: '' };

export const settingChangeTexts = {
  nothingChangeable,
  empty: { en: 'none', zh: '无' },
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
    en: `${key} is now ${value.en} (${layer} layer), from the next turn.${overridden(shadowedBy).en}`,
    zh: `${key} 已设为 ${value.zh}（${layer} 层），从下一轮起生效。${overridden(shadowedBy).zh}`,
  }),
  reset: (key: string, value: Text, layer: string, shadowedBy: string | undefined): Text => ({
    en: `${key} is inherited again (${layer} layer cleared), and is now ${value.en}.${overridden(shadowedBy).en}`,
    zh: `${key} 已恢复继承（已清除 ${layer} 层），现在是 ${value.zh}。${overridden(shadowedBy).zh}`,
  }),
  layerCleared: (layer: string): Text => ({
    en: `The settings that you may change are inherited again (${layer} layer cleared).`,
    zh: `你可以修改的各项设置已恢复继承（已清除 ${layer} 层）。`,
  }),
  lastModel: (layer: string): Text => ({
    en: `model stays as it is: below the ${layer} layer there is none to inherit, and a chat cannot answer without one. Set another in its place.`,
    zh: `model 保持不变：${layer} 层之下没有可继承的模型，而没有模型就无法回答。可以改设为别的模型。`,
  }),
  noModelToReset: (layer: string): Text => ({
    en: `The ${layer} layer holds no model, and there is none below it. Set one with /model PROVIDER/MODEL.`,
    zh: `${layer} 层没有设置模型，其下也没有。请用 /model 提供方/模型 设置。`,
  }),
  keptByChildren: (count: number): Text => ({
    en: `It leaves out existing subtasks and workflows that keep their own value (${count}). set_subtask_setting or the console can change theirs.`,
    zh: `有 ${count} 个已有的子任务或工作流保留自己的值，不受影响。可用 set_subtask_setting 或控制台修改。`,
  }),
  keptByChats: (count: number): Text => ({
    en: `It leaves out the chats and groups that have their own value on a stronger layer (${count}).`,
    zh: `有 ${count} 处聊天或群组在更高的层有自己的值，不受影响。`,
  }),
};
