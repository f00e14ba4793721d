import type { VNode } from 'preact';
import type { Text } from '../../../util/text.ts';
import type { FindingLine } from '../../setup/shapes.ts';
import { say, wordFor } from '../data/language.ts';
import { Badge } from '../parts/marks.tsx';
import { setupTexts } from './texts.ts';

const tones = { ok: 'completed', warning: 'waiting', failure: 'error' } as const;

const chinese = {
  config: '配置',
  data: '数据',
  proxy: '网络代理',
  model: '模型',
  platforms: '平台',
  owners: '主人',
  'time zone': '时区',
  search: '搜索',
  delegation: '子任务',
  sandbox: '沙箱',
  agents: '代理',
  skills: '技能',
  plugins: '插件',
};
const subjects: Record<string, Text> = Object.fromEntries(Object.entries(chinese).map(([en, zh]) => [en, { en, zh }]));

export function Findings({ findings }: { findings: readonly FindingLine[] }): VNode | undefined {
  if (findings.length === 0) return undefined;
  return (
    <ul class="findings panel rows">
      {findings.map(({ verdict, subject, text }) => (
        <li key={`${subject} ${text}`}>
          <Badge tone={tones[verdict]}>{say(setupTexts.verdicts[verdict])}</Badge>
          {subject && <strong>{wordFor(subjects, subject)}</strong>}
          <p class="prose" lang="en">
            {text}
          </p>
        </li>
      ))}
    </ul>
  );
}
