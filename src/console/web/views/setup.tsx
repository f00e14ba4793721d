import type { VNode } from 'preact';
import { partNames } from '../../setup/shapes.ts';
import { say } from '../data/language.ts';
import { goTo } from '../data/location.ts';
import { Choices } from '../parts/inputs.tsx';
import { View } from '../parts/layout.tsx';
import { Doctor, RecentLog } from '../setup/diagnosis.tsx';
import { Part } from '../setup/part.tsx';
import { Start } from '../setup/start.tsx';
import { setupTexts as texts } from '../setup/texts.ts';

export function Setup({ id = '' }: { id?: string }): VNode {
  const tab = Object.hasOwn(texts.tabs, id) ? id : 'start';
  const part = partNames.find((name) => name === tab);
  const options = Object.entries(texts.tabs).map(([name, title]) => [name, say(title)] as const);
  return (
    <View title={texts.title} about={texts.about}>
      <Choices label={texts.part} options={options} value={tab} onChange={(name) => goTo('setup', name)} />
      {tab === 'start' && <Start />}
      {part && <Part key={part} part={part} />}
      {tab === 'doctor' && <Doctor />}
      {tab === 'log' && <RecentLog />}
    </View>
  );
}
