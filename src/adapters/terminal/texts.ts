import type { Text } from '../../util/text.ts';

export const keyHelp: Text = {
  en: '/help lists commands · Tab completes · Esc stops a reply · Ctrl-C quits',
  zh: '/help 查看命令 · Tab 补全 · Esc 停止回复 · Ctrl-C 退出',
};

export const working: Text = { en: 'Working… (Esc stops)', zh: '处理中…（Esc 停止）' };

export const howToAnswer: Text = {
  en: 'Type a number to answer, "> text" to reply, or just chat on.',
  zh: '输入编号并回车，或用“> 文字”回复。其他内容会发到聊天中。',
};

export const howToReply: Text = {
  en: 'Type "> text" to answer, or just chat on.',
  zh: '用“> 文字”作答。其他内容会发到聊天中。',
};

export const clearLineFirst: Text = {
  en: 'You began this line before the card came. Send or clear it, then answer.',
  zh: '这一行是在卡片出现前开始输入的。请先发送或清空，再作答。',
};

export const notStored: Text = {
  en: 'That could not be saved yet. Errand keeps trying.',
  zh: '暂时无法保存，Errand 会继续重试。',
};

export function pasted(number: number, lineCount: number): Text {
  return {
    en: `[paste ${number}: ${lineCount} ${lineCount === 1 ? 'line' : 'lines'}]`,
    zh: `[粘贴 ${number}：${lineCount} 行]`,
  };
}

export function fileNamed(name: string): Text {
  return { en: `File ${name}:`, zh: `文件 ${name}：` };
}
