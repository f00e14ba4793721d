import type { OutsideSource } from '../../session/origin.ts';
import { compose, type Text } from '../../util/text.ts';

export const cardTexts = {
  question: { en: '❓ A question', zh: '❓ 有个问题' },
  forPeople: (people: string): Text => ({ en: `For: ${people}`, zh: `请回答：${people}` }),
  askedBy: (people: string): Text => ({ en: `Asked by: ${people}`, zh: `请求者：${people}` }),
  where: (type: 'dm' | 'group', name: string, platform: string): Text =>
    type === 'dm'
      ? { en: `Where: DM with ${name} (${platform})`, zh: `位置：与 ${name} 的私聊（${platform}）` }
      : { en: `Where: ${name} (${platform})`, zh: `位置：${name}（${platform}）` },
  subtask: (name: string): Text => ({ en: `Subtask: ${name}`, zh: `子任务：${name}` }),
  howToAnswer: {
    approval: (others: readonly Text[]): Text => ({
      en: `To answer, quote this with ${['"approve"', ...others.map(({ en }) => en)].join(', ')} or "deny <reason>".`,
      zh: `引用本消息并回复${['“批准”', ...others.map(({ zh }) => zh)].join('、')}或“拒绝 <理由>”即可。`,
    }),
    question: (): Text => ({ en: 'To answer, quote this message.', zh: '引用本消息即可回答。' }),
  },
  choices: {
    approve: { en: 'Approve', zh: '批准' },
    grant: { en: 'Allow for this task', zh: '本任务内都允许' },
    files: { en: 'Allow reading and editing', zh: '本任务内允许读取和修改' },
    shell: { en: 'Allow files and commands', zh: '本任务内允许文件和命令' },
    always: { en: 'Always allow', zh: '始终允许' },
    deny: { en: 'Deny', zh: '拒绝' },
  },
  typedChoices: {
    grant: { en: '"allow" for this task', zh: '“允许”（本任务）' },
    files: { en: '"allow files"', zh: '“允许文件”' },
    shell: { en: '"allow commands"', zh: '“允许命令”' },
    always: { en: '"always"', zh: '“始终允许”' },
  } as Partial<Record<string, Text>>,
  closed({ choice, by, text }: { choice: string; by?: string; text?: string }): Text {
    if (choice === 'approve') return { en: `✅ Approved by ${by}`, zh: `✅ ${by} 已批准` };
    if (choice === 'grant') return { en: `✅ Allowed for this task by ${by}`, zh: `✅ ${by} 已允许本任务使用` };
    if (choice === 'shell')
      return {
        en: `✅ Allowed to use files and run commands for this task by ${by}`,
        zh: `✅ ${by} 已允许本任务使用文件和运行命令`,
      };
    if (choice === 'files')
      return { en: `✅ Allowed to read and edit for this task by ${by}`, zh: `✅ ${by} 已允许本任务读取和修改` };
    if (choice === 'always')
      return { en: `✅ Always allowed by ${by}. /grants can revoke it`, zh: `✅ ${by} 已始终允许，可用 /grants 撤销` };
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
  askingPrivately: { en: '⏳ Asking for approval in a DM.', zh: '⏳ 正在私聊请求批准。' },
  noOwner: {
    en: 'This needs the owner, whom I have no way to reach. The owner can answer in the console, or send me /claim with the code from my log.',
    zh: '这需要主人批准，但我联系不到主人。主人可以在控制台处理，或私聊我发送 /claim 和日志中的认领码。',
  },
  ownerUnreachable: {
    en: 'I cannot write to the owner. The card will arrive once they unblock me or send me any DM. It can also be answered in the console.',
    zh: '我无法私聊主人。主人只要私聊我（或解除屏蔽）并随便发一条消息，卡片就会送达。也可以在控制台处理。',
  },
};

const sourceNames: Record<OutsideSource, Text> = {
  web: { en: 'a web page', zh: '网页' },
  attachment: { en: 'an attachment', zh: '附件' },
  forward: { en: 'a forwarded message', zh: '转发的消息' },
  tool: { en: "a tool's result", zh: '工具结果' },
  unknown: { en: 'earlier history of unknown origin', zh: '来源不明的早期记录' },
};

const smallNumbers = ['no', 'one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine'];

export const approvalTexts = {
  heading: {
    owner: { en: "🔐 The owner's approval is needed", zh: '🔐 需要主人批准' },
    participant: { en: '🔐 Approval is needed from someone who may do this', zh: '🔐 需要有权限的人批准' },
  },
  call: (name: string, words: Text | undefined): Text => ({
    en: `▶ ${name}${words ? `: ${words.en}` : ''}`,
    zh: `▶ ${name}${words ? `：${words.zh}` : ''}`,
  }),
  callsInFile: (tools: string, calls: number): Text => ({
    en: `▶ ${tools}: ${calls === 1 ? 'one call' : `${calls} calls`}, whose whole arguments are in the file.`,
    zh: `▶ ${tools}：共 ${calls} 次调用，完整参数见文件。`,
  }),
  mayThen: { en: 'It may then, without asking again: ', zh: '之后它无需再问即可：' },
  alwaysMeans: { en: 'Always allow lets your work in this chat: ', zh: '“始终允许”会让你在本聊天的工作可以：' },
  inFile: (heading: Text): Text => ({ en: `${heading.en}see the file.`, zh: `${heading.zh}见文件。` }),
  why: (reasons: readonly Text[]): Text =>
    compose((language) => {
      const all = reasons.map((reason) => reason[language]);
      return language === 'en' ? `Why I ask: ${all.join('; ')}.` : `询问原因：${all.join('；')}。`;
    }),
  because: {
    voices(members: number, sources: readonly OutsideSource[]): Text {
      const people = {
        en: `${smallNumbers[members] ?? members} member${members === 1 ? '' : 's'}`,
        zh: `${members} 位成员`,
      };
      const all = [...(members > 0 ? [people] : []), ...sources.map((source) => sourceNames[source])];
      return {
        en: `this chat holds words from ${new Intl.ListFormat('en').format(all.map(({ en }) => en))}, which may have prompted this`,
        zh: `本聊天含有来自${all.map(({ zh }) => zh).join('、')}的内容，此操作可能由其引起`,
      };
    },
    outflow: (hosts: string): Text => ({
      en: `the model made this address up, and all that is in it goes to ${hosts}`,
      zh: `这个地址是模型自己编写的，其中的全部内容会发往 ${hosts}`,
    }),
    participants: { en: 'not everyone in this turn may do this', zh: '本轮中并非每个人都有此权限' },
    instructs: {
      en: 'I would follow this in later turns, so no grant covers it',
      zh: '我之后会一直遵循这些内容，所以任何授权都不涵盖它',
    },
    confirmation: { en: "this always takes the owner's yes", zh: '此操作总是需要主人确认' },
  },
  runsAsApprover: {
    en: "It runs with the approver's rights, and so does any work that it starts.",
    zh: '它将以批准者的权限运行，它启动的工作也是如此。',
  },
  runsAsAskers: {
    en: "The asker lacks the right to this. Any work that it starts keeps the asker's rights.",
    zh: '请求者本身没有这项权限。它启动的工作仍只有请求者的权限。',
  },
};
