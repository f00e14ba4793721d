// What a Discord message shows besides its text.
import type { APIEmbed, APIMessage } from 'discord.js';
import type { Shared } from '../adapter.ts';
import { shared, wordsUnder } from '../shared.ts';

function embedOf({ author, title, url, description, fields = [], footer }: APIEmbed): Shared[] {
  const rows = fields.map(({ name, value }) => `${name}: ${value}`);
  // The preview of a linked picture has nothing but the link, which the text has too.
  const link = (title || description) && url;
  return shared('embed', author?.name, title, link, description, rows, footer?.text);
}

export function sharedIn({
  embeds = [],
  components,
  poll,
}: Partial<Pick<APIMessage, 'embeds' | 'components' | 'poll'>>): Shared[] {
  const answers = poll?.answers.map(({ answer_id, poll_media: { text, emoji } }) => {
    const votes = poll.results?.answer_counts.find(({ id }) => id === answer_id)?.count;
    return `- ${text ?? emoji?.name}${votes ? ` (votes: ${votes})` : ''}`;
  });
  return [
    ...embeds.flatMap(embedOf),
    ...shared('card', wordsUnder(['content', 'label', 'description'], components)),
    ...shared('poll', poll?.question.text, answers),
  ];
}
