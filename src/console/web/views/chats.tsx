import type { VNode } from 'preact';
import { ChatWindow } from '../chat/window.tsx';
import { View } from '../parts/layout.tsx';
import { pageTexts as texts } from '../texts/page.ts';

export function Chat(): VNode {
  return (
    <View title={texts.chat.title} about={texts.chat.about} fills>
      <div class="windows">
        <ChatWindow name="chat" />
      </div>
    </View>
  );
}

export function Playground(): VNode {
  return (
    <View title={texts.playground.title} about={texts.playground.about} fills>
      <div class="windows">
        <ChatWindow name="group" />
        <ChatWindow name="dm" />
      </div>
    </View>
  );
}
