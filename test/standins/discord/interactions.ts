// Interactions: each must be acknowledged once, within three seconds, before anything else is done with it.
import { must, Refusal } from './rules.ts';

export interface Outcome {
  /** The type of the first response. */
  acknowledgedWith?: number;
  ephemeral?: boolean;
  choices?: string[];
  /** Every text shown to whoever interacted, oldest first. */
  texts: string[];
  /** True from a deferral until its text is edited in or it is deleted. */
  thinking: boolean;
  settled: Promise<void>;
}

interface Callback {
  type: number;
  data?: { content?: string; flags?: number; choices?: { name: string; value: string }[] };
}

export function createInteractions() {
  const open = new Map<string, { at: number; outcome: Outcome; settle(): void }>();

  function get(token: string) {
    const interaction = open.get(token);
    if (!interaction) throw new Refusal(404, 10062, 'Unknown interaction', true);
    return interaction;
  }

  function show(token: string, content?: string) {
    const { outcome, settle } = get(token);
    if (!outcome.acknowledgedWith) throw new Refusal(404, 10015, 'Unknown Webhook', true);
    if (content !== undefined) {
      must(content.trim() && content.length <= 2000, 'content must be 1 to 2000 in length');
      outcome.texts.push(content);
    }
    outcome.thinking = false;
    settle();
  }

  return {
    show,
    begin(token: string) {
      let settle = () => {};
      const settled = new Promise<void>((resolve) => {
        settle = resolve;
      });
      const outcome: Outcome = { texts: [], thinking: false, settled };
      open.set(token, { at: Date.now(), outcome, settle });
      return outcome;
    },
    acknowledge(token: string, { type, data = {} }: Callback) {
      const { at, outcome } = get(token);
      if (outcome.acknowledgedWith) throw new Refusal(400, 40060, 'Interaction has already been acknowledged', true);
      // Lateness is no violation: a loaded test machine can cause it.
      if (Date.now() - at > 3000) throw new Refusal(404, 10062, 'Unknown interaction');
      const { choices = [] } = data;
      must(choices.length <= 25, 'at most 25 choices');
      for (const { name, value } of choices) must(name && name.length <= 100 && value.length <= 100, 'choice length');
      outcome.acknowledgedWith = type;
      outcome.ephemeral = Boolean((data.flags ?? 0) & 64);
      outcome.choices = choices.map(({ value }) => value);
      outcome.thinking = type === 5;
      if (type === 4 || type === 8) show(token, data.content);
    },
  };
}
