// The four steps from a first start to a bot that answers in a group. Each is ticked off by what the bot reports.
import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Text } from '../../../util/text.ts';
import type { FindingLine, PartName, PartView, Progress } from '../../setup/shapes.ts';
import { say, wordFor } from '../data/language.ts';
import { useLive } from '../data/live.ts';
import { Loaded, Problem } from '../parts/layout.tsx';
import { Badge } from '../parts/marks.tsx';
import { vocabulary } from '../texts/words.ts';
import { Findings } from './findings.tsx';
import { Adding } from './part.tsx';

const texts = {
  model: { en: 'Connect a model', zh: '接入模型' },
  bot: { en: 'Connect a bot', zh: '接入机器人' },
  claim: { en: 'Become its owner', zh: '成为它的主人' },
  group: { en: 'Try it in a group', zh: '在群里试一试' },
  done: { en: 'Done', zh: '已完成' },
  send: (platform: string): Text => ({
    en: `Send this to the bot in a DM on ${platform}:`,
    zh: `在 ${platform} 上私聊机器人，发送：`,
  }),
  elsewhere: { en: 'The code is in the log of the process that serves it.', zh: '认领码在负责该平台的进程的日志里。' },
  mention: {
    en: 'Add the bot to a group, and mention it there with a question. This step is ticked off when it answers.',
    zh: '把机器人拉进一个群，@ 它问个问题。它回答后，这一步会自动完成。',
  },
  answered: (group: string): Text => ({ en: `It has answered in ${group}.`, zh: `它已在“${group}”中回答。` }),
};

function Connecting({ part, onSaved }: { part: PartName; onSaved(findings: FindingLine[]): void }): VNode {
  return (
    <Loaded live={useLive<PartView>(`/setup/${part}`)}>
      {({ items }) => <Adding part={part} items={items} onSaved={onSaved} />}
    </Loaded>
  );
}

const nameOf = ({ platform }: { platform: string }): string => wordFor(vocabulary.platforms, platform);

function Claiming({ platforms }: Pick<Progress, 'platforms'>): VNode[] {
  return platforms.map((each) => (
    <div key={each.platform} class="adding panel">
      <p>{say(texts.send(nameOf(each)))}</p>
      {each.claimCode ? (
        <code class="claim">/claim {each.claimCode}</code>
      ) : (
        <p class="muted">{say(texts.elsewhere)}</p>
      )}
    </div>
  ));
}

interface Step {
  title: Text;
  /** What came of it, once it is done. */
  result?: string;
  todo: ComponentChildren;
  notes?: ComponentChildren;
}

function Steps({ progress: { model, platforms, answeredIn } }: { progress: Progress }): VNode {
  const [ofModel, setOfModel] = useState<FindingLine[]>([]);
  const [ofBot, setOfBot] = useState<FindingLine[]>([]);
  const ownerless = platforms.filter(({ hasOwner }) => !hasOwner);
  const names = platforms.map(nameOf).join(', ');
  const lost = platforms.filter(({ state }) => state === 'down').map((each) => `${nameOf(each)}: ${each.detail}`);
  const steps: Step[] = [
    {
      title: texts.model,
      result: model,
      todo: <Connecting part="models" onSaved={setOfModel} />,
      notes: <Findings findings={ofModel} />,
    },
    {
      title: texts.bot,
      result: names,
      todo: <Connecting part="platforms" onSaved={setOfBot} />,
      notes: lost.length > 0 ? <Problem>{lost.join('\n')}</Problem> : <Findings findings={ofBot} />,
    },
    { title: texts.claim, result: ownerless.length > 0 ? undefined : names, todo: <Claiming platforms={ownerless} /> },
    {
      title: texts.group,
      result: answeredIn === undefined ? undefined : say(texts.answered(answeredIn)),
      todo: <p>{say(texts.mention)}</p>,
    },
  ];
  const current = steps.find(({ result }) => !result);
  return (
    <ol class="steps">
      {steps.map((step) => (
        <li key={step.title.en} aria-current={step === current ? 'step' : undefined}>
          <header class="cluster">
            <h2>{say(step.title)}</h2>
            {step.result && <Badge tone="completed">{say(texts.done)}</Badge>}
            <span class="muted">{step.result}</span>
          </header>
          {step === current && step.todo}
          {step.notes}
        </li>
      ))}
    </ol>
  );
}

export function Start(): VNode {
  return <Loaded live={useLive<Progress>('/setup/progress')}>{(progress) => <Steps progress={progress} />}</Loaded>;
}
