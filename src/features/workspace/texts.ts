import type { Text } from '../../util/text.ts';

export const workspaceSettingTexts = {
  workspace: { en: 'The folder for files and commands', zh: '文件和命令所在的文件夹' },
  ownFolder: { en: "this chat's own", zh: '本聊天专用' },
  trusted: {
    en: "Load agents and workflows from the workspace's .errand/",
    zh: '从工作区的 .errand/ 加载代理和工作流',
  },
} satisfies Record<string, Text>;
