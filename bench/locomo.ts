// `npx tsx bench/locomo.ts FOLDER [URL MODEL]` scores recall on the conversations of LoCoMo (Maharana, Lee, Tulyakov,
// Bansal, Barbieri and Fang, 2024; github.com/snap-research/locomo). The folder holds a JSON file for each. URL is an
// OpenAI-compatible server, and MODEL its embedding model.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { sqliteFile } from '../src/store/sqlite.ts';
import { sum } from '../src/util/lists.ts';
import type { TelegramStandIn } from '../test/standins/telegram.ts';
import { member, owner, type Rig, type RigOptions, withRig } from './rig.ts';

interface Line {
  speaker: string;
  dia_id: string;
  text: string;
  /** In seconds, as Telegram gives it. */
  date: number;
}

const [folder, baseUrl, embedder] = process.argv.slice(2);
if (!folder) {
  console.error('Name the folder that holds the conversations.');
  process.exit(1);
}

function linesOf(conversation: Record<string, unknown>): Line[] {
  return Object.keys(conversation)
    .filter((key) => /^session_\d+$/.test(key))
    .flatMap((key) => {
      const [time, day] = `${conversation[`${key}_date_time`]}`.split(' on ');
      const date = Date.parse(`${day} ${time} UTC`) / 1000;
      return (conversation[key] as Line[]).map((line) => ({ ...line, date }));
    });
}

async function untilEmbedded(rig: Rig): Promise<void> {
  const database = new Sqlite(sqliteFile(rig.dataDir), { readonly: true });
  const pending = "SELECT 1 FROM chat_log WHERE indexed = 0 UNION SELECT 1 FROM errand_passages WHERE embedded_by = ''";
  while (database.prepare(pending).get()) await sleep(500);
  database.close();
}

let query = '';
let result = '';
const options: RigOptions = {
  model({ results, tools }) {
    if (tools.length > 0 && results.length === 0) return { calls: [{ name: 'recall', input: { query, limit: 10 } }] };
    result = results[0]?.text ?? result;
    return 'Done.';
  },
  providers: baseUrl ? { vectors: { type: 'openai-compatible', baseUrl } } : {},
  settings: { timezone: 'UTC', 'trigger.context': 0, ...(baseUrl && { 'embedding.model': `vectors/${embedder}` }) },
};

await withRig(options, async (rig) => {
  rig.start();
  const scores: number[] = [];
  for (const [index, file] of readdirSync(folder).entries()) {
    const conversation = JSON.parse(readFileSync(join(folder, file), 'utf8'));
    const lines = linesOf(conversation);
    const room = { type: 'group', id: `-${9000 + index}`, title: file } as const;
    for (const { speaker, text, date } of lines) {
      const account = { ...member(2 * index + Number(speaker === conversation.speaker_a)), name: speaker };
      (rig.platform as TelegramStandIn).say(account, room, text, { fields: { date } });
    }
    await rig.turn(owner, '/whoami', { room });
    if (baseUrl) await untilEmbedded(rig);

    const before = scores.length;
    for (const { question, evidence = [], category } of conversation.qa) {
      if (category === 5 || evidence.length === 0) continue;
      query = question;
      await rig.turn(owner, '@bot go', { room, until: /^Done/ });
      const shown = [...result.matchAll(/<message from="([^"]*)"[^>]* time="\w+ ([^"]*)">(.*?)<\/message>/gs)];
      const isShown = ({ speaker, text, date }: Line): boolean =>
        shown.some(
          ([, from, time, words]) =>
            from === speaker && Date.parse(`${time}Z`) === date * 1000 && words?.trim() === text.trim(),
        );
      scores.push(lines.filter((line) => evidence.includes(line.dia_id) && isShown(line)).length / evidence.length);
      await rig.turn(owner, '/undo', { room });
    }
    console.log(`${file}: ${((100 * sum(scores.slice(before))) / (scores.length - before)).toFixed(1)}%`);
  }
  console.log(
    `${scores.length} questions: ${((100 * sum(scores)) / scores.length).toFixed(1)}% of the evidence is shown.`,
  );
});
