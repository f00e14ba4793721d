// Dice for a group: a setting, a tool for the model, a command for people, and a table that counts the rolls.
import { randomInt } from 'node:crypto';

/** @type {import('errand-bot').Plugin} */
export default function dice({ core, z, tool, types, sql, inBoth, UserError }) {
  /** @type {import('errand-bot').Setting<number>} */
  const sides = {
    key: 'dice.sides',
    type: types.number({ min: 2, max: 1000, whole: true }),
    default: 6,
    appliesTo: 'all',
    level: 1,
    help: { en: 'How many sides a die has', zh: '骰子的面数' },
  };

  const rollDice = tool({
    name: 'roll_dice',
    description: 'Roll fair dice.',
    input: z.object({ count: z.int().min(1).max(20) }),
    risk: 'safe',
    repeatable: true,
    run({ count }, { session, settings }) {
      const faces = Array.from({ length: count }, () => randomInt(settings.get(sides)) + 1);
      const effects = faces.map((face) => sql`INSERT INTO rolls (chat_id, face) VALUES (${session.rootId}, ${face})`);
      return { result: { faces }, effects };
    },
  });

  /** @type {import('errand-bot').Command} */
  const showRolls = {
    name: 'rolls',
    help: inBoth('Count the dice rolled here'),
    risk: 'safe',
    async run(_args, { chat }) {
      /** @type {{ dice: number } | undefined} */
      const row = await core.store.get(sql`SELECT COUNT(*) AS dice FROM rolls WHERE chat_id = ${chat.id}`);
      if (!row?.dice) throw new UserError('Nobody has rolled here yet. Ask me to.');
      return { reply: `Dice rolled here: ${row.dice}` };
    },
  };

  return {
    name: 'dice',
    schema: ['CREATE TABLE rolls (chat_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, face INTEGER NOT NULL)'],
    settings: [sides],
    tools: [rollDice],
    commands: [showRolls],
  };
}
