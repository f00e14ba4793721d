// Parsing, rendering and splitting a reply must cost in proportion to its length.
import { renderDiscord } from '../../src/adapters/markdown/discord.ts';
import { type MessageText, renderPlain, toStyled } from '../../src/adapters/markdown/render.ts';
import { renderTelegram } from '../../src/adapters/markdown/telegram.ts';
import { type Figure, medianTime, ratio } from '../figures.ts';

const section = `## Vendor B 供应商乙

The quote is **12% lower**, but *only with a [two-year term](https://example.com/terms?plan=2y)*. Ask @ada about
\`max_seats\` first. 报价低了**一成二**，不过要签两年。👩‍👩‍👧 ~~Free setup~~ is gone.

- Support
  1. Mail, within a day
  2. Phone, for **urgent _and_ paid** cases
> They said: "we can match it."

| Plan | Price |
|---|---:|
| Basic | 40 |
| 团队 | 95 |

\`\`\`js
const total = seats * price;
\`\`\`

`;

const renderers: Record<string, (message: MessageText) => Promise<unknown>> = {
  Telegram: async (message) => renderTelegram(await toStyled(message), 4096),
  Discord: (message) => renderDiscord(message, 2000),
  'Plain text': (message) => renderPlain(message, 3000),
};

const markdownOf = (bytes: number): MessageText => ({
  text: section.repeat(Math.round(bytes / Buffer.byteLength(section))),
  markdown: true,
});

export async function run(): Promise<Figure[]> {
  const [small, large] = [markdownOf(100_000), markdownOf(1_000_000)];
  const figures: Figure[] = [];
  for (const [name, render] of Object.entries(renderers)) {
    await render(large);
    const smallMs = await medianTime(21, () => render(small));
    const largeMs = await medianTime(7, () => render(large));
    figures.push(ratio(`${name}: 1 MB of Markdown beside 100 KB`, largeMs, smallMs, 'ms', { atMost: 15 }));
  }
  return figures;
}
