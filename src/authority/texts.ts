import { lines, type Text } from '../util/text.ts';

export const authorityTexts = {
  denied: (what: string): Text => ({
    en: `${what} is turned off for everyone, by authority.deny in the config.`,
    zh: `${what} 已被配置中的 authority.deny 对所有人禁用。`,
  }),
  ownerOnly: (what: string): Text => ({ en: `${what} is for the owner only.`, zh: `${what} 仅限主人使用。` }),
  needsLevel: (what: string, needed: number, level: number): Text => ({
    en: `${what} needs level ${needed}, and you have level ${level} here. The owner can raise it with /level.`,
    zh: `${what} 需要 ${needed} 级，你在这里是 ${level} 级。主人可以用 /level 提升等级。`,
  }),
  autoOnlyInDm: {
    en: "auto exists only in the owner's DMs, the terminal and the console. Here the mode can be ask or plan.",
    zh: 'auto 只能用于主人的私聊、终端和控制台。这里可以设为 ask 或 plan。',
  },
  needsHuman: (tool: string): Text => ({
    en: `needs_human: ${tool} needs a person's answer, and nobody attends this work. The owner can allow it in authority.restrictedPolicy.allow.`,
    zh: `needs_human：${tool} 需要有人回应，而这项工作无人值守。主人可以在 authority.restrictedPolicy.allow 中放行。`,
  }),
};

export const authoritySettingTexts = {
  permissionMode: {
    en: "ask: cards as usual; plan: read-only tools; auto: no confirmations in an owner's own DM",
    zh: 'ask：照常审批；plan：只用只读工具；auto：主人私聊中免确认',
  },
  escalate: { en: 'Whose refused calls go to the owner for approval instead', zh: '哪些人被拒绝的调用改为请主人审批' },
  timeoutMinutes: { en: 'Minutes until an unanswered card expires', zh: '卡片无人回应多少分钟后过期' },
  unattended: { en: 'Raise no cards or questions: fail instead', zh: '不发卡片和提问，需要时直接失败' },
} satisfies Record<string, Text>;

export const cardTexts = {
  heading: {
    owner: { en: "🔐 The owner's approval is needed", zh: '🔐 需要主人批准' },
    participant: { en: '🔐 Approval is needed from someone who may do this', zh: '🔐 需要有权限的人批准' },
  },
  question: { en: '❓ A question', zh: '❓ 有个问题' },
  forPeople: (people: string): Text => ({ en: `For: ${people}`, zh: `请回答：${people}` }),
  askedBy: (people: string): Text => ({ en: `Asked by: ${people}`, zh: `请求者：${people}` }),
  where: (type: 'dm' | 'group', name: string, platform: string): Text =>
    type === 'dm'
      ? { en: `Where: DM with ${name} (${platform})`, zh: `位置：与 ${name} 的私聊（${platform}）` }
      : { en: `Where: ${name} (${platform})`, zh: `位置：${name}（${platform}）` },
  subtask: (name: string): Text => ({ en: `Subtask: ${name}`, zh: `子任务：${name}` }),
  seeFile: (tools: string, calls: number): Text => ({
    en: `▶ ${tools}: ${calls === 1 ? 'one call' : `${calls} calls`}, whose whole arguments are in the file.`,
    zh: `▶ ${tools}：共 ${calls} 次调用，完整参数见文件。`,
  }),
  runsAsApprover: {
    en: "It runs with the approver's rights, and so does any work that it starts.",
    zh: '它将以批准者的权限运行，它启动的工作也是如此。',
  },
  runsAsAskers: {
    en: "The asker lacks the right to this. Any work that it starts keeps the asker's rights.",
    zh: '请求者本身没有这项权限。它启动的工作仍只有请求者的权限。',
  },
  howToAnswer: {
    approval: {
      en: 'To answer, quote this with "approve" or "deny <reason>".',
      zh: '引用本消息并回复“批准”或“拒绝 <理由>”即可。',
    },
    question: { en: 'To answer, quote this message.', zh: '引用本消息即可回答。' },
  },
  approve: { en: 'Approve', zh: '批准' },
  deny: { en: 'Deny', zh: '拒绝' },
  grant: { en: 'Allow for this task', zh: '本任务内都允许' },
  closed({ choice, by, text }: { choice: string; by?: string; text?: string }): Text {
    if (choice === 'approve') return { en: `✅ Approved by ${by}`, zh: `✅ ${by} 已批准` };
    if (choice === 'grant') return { en: `✅ Allowed for this task by ${by}`, zh: `✅ ${by} 已允许本任务使用` };
    if (choice === 'deny')
      return { en: `❌ Denied by ${by}${text ? `: ${text}` : ''}`, zh: `❌ ${by} 已拒绝${text ? `：${text}` : ''}` };
    if (choice === 'expired') return { en: '⌛ This card has expired', zh: '⌛ 此卡片已过期' };
    if (choice === 'cancelled') return { en: '🚫 Withdrawn: the work was stopped', zh: '🚫 已撤回：工作已停止' };
    return { en: `💬 ${by} answered: ${text}`, zh: `💬 ${by} 回答：${text}` };
  },
  closedAlready: { en: 'This card is no longer open.', zh: '此卡片已关闭。' },
  notYours: { en: 'This card is not yours to answer.', zh: '此卡片不由你来回应。' },
  noSuchChoice: { en: 'This card does not offer that.', zh: '此卡片没有这个选项。' },
  askingOwner: { en: '⏳ Asking the owner for approval.', zh: '⏳ 正在请主人批准。' },
  noOwner: {
    en: 'This needs the owner, whom I have no way to reach. The owner can answer in the console, or send me /claim with the code from my log.',
    zh: '这需要主人批准，但我联系不到主人。主人可以在控制台处理，或私聊我发送 /claim 和日志中的认领码。',
  },
  ownerUnreachable: {
    en: 'I cannot write to the owner. The card will arrive once they unblock me or send me any DM. It can also be answered in the console.',
    zh: '我无法私聊主人。主人只要私聊我（或解除屏蔽）并随便发一条消息，卡片就会送达。也可以在控制台处理。',
  },
};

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
