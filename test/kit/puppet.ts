// A model that does what the dialogue tells it to, so that most tests need no handler of their own.
import { type Answer, type SeenRequest, textOf } from '../standins/model.ts';

/** The line of a message or task that makes the puppet call a tool. Several lines make one reply with several calls. */
export const call = (name: string, input: unknown = {}): string => `do ${name} ${JSON.stringify(input)}`;

/** The user messages since the model last spoke. */
export function freshInputs({ messages }: SeenRequest): string[] {
  const fresh = messages.slice(messages.findLastIndex((message) => message.role === 'assistant') + 1);
  const texts = fresh.filter((message) => message.role === 'user').map(textOf);
  return texts.flatMap((text) => text.split(/(?<=<\/(?:message|notice|context)>)\s+(?=<(?:message|notice|context)\b)/));
}

/** Code keeps a platform from reading anything in it as markup. */
const verbatim = (text: string) => `\`\`\`\`\n${text}\n\`\`\`\``;

/**
 * - A message with `do TOOL {json}` lines: makes those calls.
 * - Any other message: `You said: TEXT`.
 * - Tool results: `TOOL gave: TEXT`.
 * - Notices of a subtask, job, workflow, monitor or detached call: `Heard: NOTICE`. Other notices are ignored.
 */
export function puppet(request: SeenRequest): Answer {
  const inputs = freshInputs(request);
  const said = inputs
    .filter((text) => text.startsWith('<message'))
    .map((text) => text.replace(/^<message[^>]*>(<quote.*<\/quote>\n?)?|<\/message>$/gs, ''));
  const calls = said.flatMap((text) => [...text.matchAll(/(?:^|\s)do ([\w-]+) (\{.*)$/gm)]);
  if (calls.length > 0) return { calls: calls.map(([, name = '', json = '']) => ({ name, arguments: json })) };

  const heard = inputs.filter((text) => /^<notice type="(subtask|job|workflow|monitor|outcome)"/.test(text));
  const results = said.length > 0 ? [] : request.results.map(({ name, text }) => `${name} gave: ${text}`);
  const data = [...results, ...heard.map((text) => `Heard: ${text}`)].join('\n');
  const inSubtask = request.tools.includes('report_to_parent');
  return (
    [...said.map((text) => `You said: ${text}`), data && (inSubtask ? data : verbatim(data))]
      .filter(Boolean)
      .join('\n') || 'ok'
  );
}
