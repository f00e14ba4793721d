import type { Text } from '../../../util/text.ts';
import type { PartName } from '../../setup/shapes.ts';

export const setupTexts = {
  title: { en: 'Set-up', zh: '配置' },
  about: {
    en: 'What the bot is connected to. A change takes effect as it is saved.',
    zh: '机器人接入的一切。保存后立即生效。',
  },
  tabs: {
    start: { en: 'Start', zh: '开始' },
    models: { en: 'Models', zh: '模型' },
    platforms: { en: 'Platforms', zh: '平台' },
    search: { en: 'Search', zh: '搜索' },
    mcp: { en: 'MCP servers', zh: 'MCP 服务器' },
    skills: { en: 'Skills', zh: '技能' },
    agents: { en: 'Agents', zh: '代理' },
    personas: { en: 'Personas', zh: '人设' },
    authority: { en: 'Authority', zh: '权限' },
    doctor: { en: 'Doctor', zh: '诊断' },
    log: { en: 'Log', zh: '日志' },
  } satisfies Record<PartName | 'start' | 'doctor' | 'log', Text>,
  part: { en: 'Part of the set-up', zh: '配置项目' },
  present: { en: 'In use', zh: '已配置' },
  none: { en: 'Nothing is set up here yet.', zh: '这里还没有任何配置。' },
  add: { en: 'Add', zh: '添加' },
  kind: { en: 'What to add', zh: '添加什么' },
  optional: { en: 'optional', zh: '选填' },
  trying: { en: 'Trying it…', zh: '正在测试…' },
  anyway: { en: 'Save it anyway', zh: '仍然保存' },
  remove: { en: 'Remove', zh: '移除' },
  confirmRemove: (name: string): Text => ({
    en: `Remove "${name}", with its files and secrets? This cannot be undone.`,
    zh: `移除“${name}”及其文件和密钥？此操作无法撤销。`,
  }),
  verdicts: {
    ok: { en: 'OK', zh: '正常' },
    warning: { en: 'Warning', zh: '注意' },
    failure: { en: 'Failed', zh: '失败' },
  },
};
