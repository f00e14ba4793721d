// What people ask for, and a model that does it. Each step of an errand leaves a mark, such as `report-17.`, to count.
import { join } from 'node:path';
import { dmOf, type Fleet, type FleetOptions, owner } from '../test/cluster/fleet.ts';
import { type Reply, type SeenRequest, textOf, type WireMessage } from '../test/standins/model.ts';
import type { Account, Room } from '../test/standins/platform.ts';
import type { Dice } from './dice.ts';

interface Kind {
  /** Only the owner may ask for it, and she is shown a card, which she answers with this button. */
  card?: 'Approve' | 'Always allow' | 'Deny';
  /** What the chat is told in the end, beyond that it was heard. */
  outcome?: 'report' | 'ran' | 'flow' | 'refused' | 'fired' | 'reminder' | 'hooked' | 'changed' | 'linked';
  /** How many subtasks and workflow runs it starts. */
  children?: number;
  call?(n: number, effectsFile: string, page: string): NonNullable<Reply['calls']>[number];
}

const effect = (n: number, file: string) => ({
  name: 'bash',
  input: { command: `echo effect-${n}. >> ${file}; echo r''an-${n}.` },
});
const pairOfAgents = (n: number) => `export const meta = { name: 'pair' }; // card-${n}.
  const halves = await parallel(['fl', 'ow'].map((half) => () => agent('echo-' + half + '.')));
  return halves.join('') + '-${n}.';`;
const delegation = (n: number) => ({ name: 'create_subtask', input: { task: `card-${n}.`, name: `Task ${n}` } });

const kinds = {
  talk: {},
  subtask: { card: 'Approve', outcome: 'report', children: 1, call: delegation },
  denial: { card: 'Deny', outcome: 'refused', call: delegation },
  command: { outcome: 'ran', call: effect },
  workflow: {
    card: 'Approve',
    outcome: 'flow',
    children: 3,
    call: (n) => ({ name: 'run_workflow', input: { script: pairOfAgents(n) } }),
  },
  job: {
    card: 'Approve',
    outcome: 'fired',
    call: (n) => ({ name: 'cron_create', input: { prompt: `card-${n}.`, at: 'in 10 seconds' } }),
  },
  reminder: {
    outcome: 'reminder',
    call: (n) => ({ name: 'remind', input: { text: `reminder-${n}.`, at: 'in 10 seconds' } }),
  },
  grant: { card: 'Always allow', outcome: 'report', children: 1, call: delegation },
  /** It follows a `grant` in the same chat, and so must get no card. */
  granted: { outcome: 'report', children: 1, call: delegation },
  hook: {
    card: 'Approve',
    outcome: 'hooked',
    call: (n) => ({ name: 'hook_create', input: { prompt: `card-${n}.` } }),
  },
  watch: { outcome: 'changed', call: (_n, _file, url) => ({ name: 'watch', input: { url, every: '1m' } }) },
  link: { outcome: 'linked' },
  everyMinute: { call: (n) => ({ name: 'remind', input: { text: `minute-${n}.`, cron: '* * * * *' } }) },
} satisfies Record<string, Kind>;

export interface Errand extends Kind {
  n: number;
  kind: keyof typeof kinds;
  room: Room;
}

/** A watch takes minutes of real time, so only a long run asks for one. */
const askedApart: Errand['kind'][] = ['everyMinute', 'granted', 'watch'];
export const oneOffKinds = (Object.keys(kinds) as Errand['kind'][]).filter((kind) => !askedApart.includes(kind));

/** Commands need no card, so that they also run in subtasks without one. */
export const workloadConfig = {
  config: { authority: { restrictedPolicy: { allow: ['tool:bash'] } }, shell: { sandbox: 'off' } },
  settings: { 'subtask.progressLabels': false, 'limits.turnsPerMinute': 0 },
} satisfies Partial<FleetOptions>;

export const groupAt = (index: number): Room => ({ type: 'group', id: `-100${5000 + index}`, title: `Group ${index}` });
const memberAt = (index: number): Account => ({ id: `${20_000 + index}`, name: `Member ${index}` });
export const transcriptOf = ({ messages }: SeenRequest): string => messages.map(textOf).join('\n');
/** The two accounts that a `link` errand joins. Errand's word of a link has no mark, so their ids hold its number. */
export const accountsOf = (n: number): [Account, Account] => [memberAt(2_980_000 + n), memberAt(3_980_000 + n)];
export const marksIn = (text: string): string[] =>
  text.replace(/Linked with telegram:[34]0*(\d+)\./, 'linked-$1.').match(/[a-z]+-\d+\./g) ?? [];

export class Workload {
  readonly errands: Errand[] = [];
  /** Each command appends a line to it. */
  readonly effectsFile: string;
  /** The errands whose command the model was told had been interrupted, or had failed. */
  readonly inDoubt = new Set<number>();

  constructor(
    readonly fleet: Fleet,
    /** The address of the page that an errand watches. */
    readonly pageOf: (n: number) => string = () => '',
  ) {
    this.effectsFile = join(fleet.dir, 'effects');
    this.#answerCards();
    this.#followUp();
  }

  ask(kind: Errand['kind'], room: Room, from: Account = owner): void {
    const n = this.errands.length;
    this.errands.push({ ...kinds[kind], n, kind, room });
    const words = [room.type === 'group' && '@bot', `ask-${n}.`, kind === 'watch' && this.pageOf(n)];
    this.fleet.platform.say(from, room, words.filter(Boolean).join(' '));
    if (kind === 'link') this.fleet.platform.say(from, room, '/link');
  }

  /** A few chats are busy at a time, so that errands meet in them. */
  askAtRandom(dice: Dice, kind = dice.pick(oneOffKinds)): void {
    const n = this.errands.length;
    const [linker] = accountsOf(n);
    const chat = (n >> 3) + dice.below(3);
    const member = memberAt(chat);
    if (kind === 'talk' || kind === 'reminder') this.ask(kind, dmOf(member), member);
    else if (kind === 'link') this.ask(kind, dmOf(linker), linker);
    // A grant would spare the chat's other errands their cards.
    else if (kind === 'grant' || kind === 'watch') this.ask(kind, groupAt(100_000 + n));
    // The calls of one reply share a card, so those to be denied have groups of their own.
    else this.ask(kind, groupAt(2 * chat + Number(kind === 'denial')));
  }

  /** It keeps no state of its own, so whatever Errand loses or repeats shows in what it says. */
  answer(request: SeenRequest): Reply {
    if (request.tools.includes('report_to_parent')) return this.#asSubtask(request);
    if (request.fresh.includes('<notice type="hook"'))
      return { text: `hooked-${/card-(\d+)\./.exec(transcriptOf(request))?.[1]}.` };
    const asked = [...request.fresh.matchAll(/ask-(\d+)\./g)].map(([, n]) => this.errands[Number(n)] as Errand);
    const calls = asked.flatMap(({ n, call }) =>
      call ? { ...call(n, this.effectsFile, this.pageOf(n)), id: `call_${n}` } : [],
    );
    if (calls.length > 0) return { calls };

    const { messages } = request;
    const lastSpoke = messages.findLastIndex((message) => textOf(message).startsWith('Heard'));
    const news = messages.slice(lastSpoke + 1).flatMap((message) => this.#newsIn(message, messages));
    return { text: ['Heard', ...news].join(' ') };
  }

  #newsIn(message: WireMessage, history: readonly WireMessage[]): string[] {
    const text = textOf(message);
    // A detached call's outcome comes in a notice, under the name that its first result gave.
    const detached = /^<notice type="outcome" call="(\w+)"/.exec(text)?.[1];
    const result = detached ? history.find((each) => textOf(each).includes(`as call ${detached}.`)) : message;
    return [
      ...(text.match(/(ask|report|flow)-\d+\./g) ?? []),
      ...[...text.matchAll(/<message fired=[^>]*>card-(\d+)\./g)].map(([, n]) => `fired-${n}.`),
      ...this.#markOfResult(Number(result?.tool_call_id?.replace('call_', '')), text),
    ];
  }

  #markOfResult(n: number, result: string): string[] {
    const kind = this.errands[n]?.kind;
    if (result.startsWith('Still pending')) return [];
    if (kind === 'denial') return /denied/i.test(result) ? [`refused-${n}.`] : [];
    if (kind !== 'command') return [];
    if (!result.includes(`ran-${n}.`)) this.inDoubt.add(n);
    return [`ran-${n}.`];
  }

  #asSubtask(request: SeenRequest): Reply {
    const [, task, name = ''] = /(card|echo)-(\w+)\./.exec(transcriptOf(request)) ?? [];
    if (task === 'echo') return { text: name };
    const n = Number(name);
    const result = request.messages.find(({ role }) => role === 'tool');
    if (!result) return { calls: [effect(n, this.effectsFile)] };
    if (!textOf(result).includes(`ran-${n}.`)) this.inDoubt.add(n);
    return { calls: [{ name: 'report_to_parent', input: { report: `report-${n}.` } }] };
  }

  /** Takes the second step of the errands that have one. The word that prompts it may arrive twice. */
  #followUp(): void {
    const { platform } = this.fleet;
    const followed = new Set<Errand>();
    platform.onChange((room, { text }) => {
      const errand = this.errands.find((each) => each.room.id === room.id);
      if (!errand || followed.has(errand)) return;
      const command = /^\/link \S+/m.exec(text)?.[0];
      const [, other] = accountsOf(errand.n);
      if (errand.kind === 'grant' && text.includes(`report-${errand.n}.`)) this.ask('granted', errand.room);
      else if (errand.kind === 'link' && command) platform.say(other, dmOf(other), command);
      else return;
      followed.add(errand);
    });
  }

  /** A card that arrives twice is pressed twice. */
  #answerCards(): void {
    const { platform } = this.fleet;
    platform.onChange((_room, { id, text, buttons, edits }) => {
      const errand = this.errands[Number(/card-(\d+)\./.exec(text)?.[1])];
      // A command needs a card only where the chat holds an earlier command's output.
      const answer = errand?.card ?? (/effect-\d+\./.test(text) && 'Approve');
      const button = buttons.find(({ label }) => label === answer);
      if (button && edits === 0) void platform.press(owner, dmOf(owner), id, button.data);
    });
  }
}
