// The findings of `errand doctor`, and the recent log.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { FindingLine } from '../../setup/shapes.ts';
import { asFailure, post } from '../data/api.ts';
import { say } from '../data/language.ts';
import { type Live, useLive } from '../data/live.ts';
import { TextField } from '../parts/inputs.tsx';
import { Empty, Loaded, Problem, Section } from '../parts/layout.tsx';
import { Time } from '../parts/marks.tsx';
import { pageTexts } from '../texts/page.ts';
import { Findings } from './findings.tsx';
import { setupTexts } from './texts.ts';

const texts = {
  findings: { en: 'Findings', zh: '诊断结果' },
  run: { en: 'Run the checks', zh: '开始检查' },
  notRun: {
    en: 'The checks try each model, platform and server in the config. That costs one short request to each model.',
    zh: '将逐一测试配置中的模型、平台和服务器。每个模型会收到一次简短的请求。',
  },
  recent: { en: 'Newest first', zh: '最新的在前' },
  search: { en: 'Find in the log', zh: '在日志中查找' },
};

export function Doctor(): VNode {
  const [{ data, failure }, setResult] = useState<Live<{ findings: FindingLine[] }>>({});
  const [busy, setBusy] = useState(false);
  async function run(): Promise<void> {
    if (busy) return;
    setBusy(true);
    setResult(
      await post<typeof data>('/setup/doctor', {}).then(
        (data) => ({ data }),
        (error) => ({ failure: asFailure(error) }),
      ),
    );
    setBusy(false);
  }
  const button = (
    <button type="button" class="primary" aria-busy={busy} onClick={run}>
      {say(busy ? setupTexts.trying : texts.run)}
    </button>
  );
  return (
    <Section title={texts.findings} tools={button}>
      {failure && <Problem>{say(failure.text)}</Problem>}
      {data ? <Findings findings={data.findings} /> : <Empty text={texts.notRun} />}
    </Section>
  );
}

const tones: Record<string, string> = { WARN: 'waiting', ERROR: 'error' };

function Entry({ line }: { line: string }): VNode {
  const [, time = '', level = '', message] = /^(\S+) (\w+) +(.*)$/s.exec(line) ?? [];
  return (
    <li>
      <Time at={Date.parse(time) || 0} />
      <code class={tones[level] ? 'prose toned' : 'prose'} data-tone={tones[level]}>
        {message}
      </code>
    </li>
  );
}

export function RecentLog(): VNode {
  const [search, setSearch] = useState('');
  const matches = (line: string): boolean => line.toLowerCase().includes(search.trim().toLowerCase());
  return (
    <Section title={texts.recent} tools={<TextField type="search" label={texts.search} onValue={setSearch} />}>
      <Loaded live={useLive<{ lines: string[] }>('/setup/log')}>
        {({ lines }) =>
          lines.some(matches) ? (
            <ul class="findings log panel rows">
              {lines
                .filter(matches)
                .reverse()
                .map((line, index) => (
                  <Entry key={index} line={line} />
                ))}
            </ul>
          ) : (
            <Empty text={pageTexts.noMatch} />
          )
        }
      </Loaded>
    </Section>
  );
}
