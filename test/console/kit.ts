// A world whose console listens on a free port, and ways to call it.
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { callConsole, findConsole } from '../../src/console/client.ts';
import type { Done, Line, Page, WindowName, WindowView } from '../../src/console/shapes.ts';
import { openWorld, until, type World, type WorldOptions } from '../kit/index.ts';

export const withConsole = (options: WorldOptions = {}): WorldOptions => ({
  ...options,
  config: { console: { port: 0 }, ...options.config },
});

export function consoleOf({ dataDir }: Pick<World, 'dataDir'>) {
  const get = <Answer>(path: string) => callConsole<Answer>(dataDir, path);
  const post = async (path: string, body: object = {}) => (await callConsole<Done>(dataDir, path, body)).reply.en;
  return {
    get,
    /** Resolves to the reply in English. */
    post,
    address: () => until(() => findConsole(dataDir), 'the console to listen'),
    /** The first page of a list. */
    list: async <Item>(path: string) => (await get<Page<Item>>(path)).items,
    say: (window: WindowName, text: string, as?: string) => post(`/windows/${window}/say`, { text, as }),
    /** Resolves to what the bot told whoever pressed. */
    press(window: WindowName, { id, buttons = [] }: Line, label: string, as?: string) {
      const data = buttons.find((button) => button.label === label)?.data;
      return post(`/windows/${window}/press`, { line: id, data, as });
    },
    /** Opens the stream of events, and gives the list that they are added to as they come. */
    async listen(): Promise<string[]> {
      const { url, token } = await until(() => findConsole(dataDir), 'the console to listen');
      const { body } = await fetch(`${url}/api/events`, { headers: { authorization: `Bearer ${token}` } });
      const heard: string[] = [];
      const events = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
      // It ends with the bot.
      events?.pipeTo(new WritableStream({ write: ({ data }) => void heard.push(data) })).catch(() => {});
      return heard;
    },
    /** Waits for a line of the bot's with this in it. */
    async sees(window: WindowName, pattern: string): Promise<Line> {
      let lines: Line[] = [];
      return until(
        async () => {
          lines = (await get<WindowView>(`/windows/${window}`)).items;
          return lines.find(({ sender, text }) => !sender && text.text.includes(pattern));
        },
        () => `"${pattern}" in ${window}, which has:\n${lines.map(({ text }) => text.text).join('\n---\n')}`,
      );
    },
  };
}

export async function openConsole(options?: WorldOptions) {
  const world = await openWorld(withConsole(options));
  return { ...world, api: consoleOf(world) };
}
