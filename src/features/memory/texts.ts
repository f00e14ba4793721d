import type { Text } from '../../util/text.ts';

export const memoryTexts = {
  context: {
    en: 'How many unaddressed messages the model sees before a turn',
    zh: '每轮之前给模型看多少条未点名机器人的消息',
  },
  keepDays: { en: 'Days to keep unaddressed messages for recall', zh: '未点名机器人的消息保留多少天以供检索' },
  help: { en: "Show or erase this chat's notes", zh: '查看或删除本聊天的笔记' },
  none: { en: 'This chat has no notes. Ask me to remember something.', zh: '本聊天还没有笔记。可以让我记住某件事。' },
  howToErase: { en: 'To erase one: /memory forget ID', zh: '删除某条：/memory forget ID' },
  noSuchNote: (id: string): Text => ({
    en: `There is no note "${id}" in this chat. /memory lists them with their ids.`,
    zh: `本聊天没有“${id}”这条笔记。/memory 可列出笔记及其 ID。`,
  }),
  erased: (count: number): Text => ({
    en: `Erased ${count} ${count === 1 ? 'note' : 'notes'}.`,
    zh: `已删除 ${count} 条笔记。`,
  }),
} satisfies Record<string, Text | ((...args: never[]) => Text)>;
