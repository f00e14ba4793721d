// A platform without an owner gets one through a code that only the log and the console show.

import { randomInt } from 'node:crypto';
import { accountsOn, isLocal } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Handled, Incoming } from '../../feature.ts';
import { messageOf } from '../../util/errors.ts';
import { RateWindow } from '../../util/rate.ts';
import type { Text } from '../../util/text.ts';

const texts = {
  claimInDm: {
    en: 'Send /claim in a DM with me. A code that was posted in a group is replaced: see the log.',
    zh: '请私聊我发送 /claim。发到群里的认领码会被更换，新码见日志。',
  },
  claimed: {
    en: 'You are my owner. Ask me anything here, or add me to a group and mention me. /help lists the commands.',
    zh: '你是我的主人了。可以在这里直接问我，也可以把我拉进群再 @ 我。发送 /help 查看可用命令。',
  },
  claimNotSaved: (id: string): Text => ({
    en: `The code is right, but I cannot write my config file. Add ${id} to "owners" there.`,
    zh: `认领码正确，但我无法写入配置文件。请把 ${id} 加到其中的 "owners"。`,
  }),
  codeMissing: {
    en: 'Send /claim CODE, with the code that I printed in my log when I started.',
    zh: '请发送 /claim 认领码。认领码在我启动时打印的日志里。',
  },
  nothingToClaim: { en: 'I already have an owner here.', zh: '我在这里已经有主人了。' },
  wrongCode: (left: number): Text => ({
    en: `That is not the code in my log. Tries left: ${left}.`,
    zh: `这不是日志中的认领码。还可以尝试 ${left} 次。`,
  }),
};

/** Letters and digits that look alike are left out. */
const alphabet = 'ABCDEFGHJKMNPQRSTUVWXYZ23456789';
const codeLength = 10;
const guessesPerPerson = 5;
/** After this many people have guessed wrong, the code is replaced. */
const guessersPerCode = 100;
/** Anyone can send `/claim`, even someone who is not let in. */
const answersPerMinute = 6;

export const hasOwnerOn = ({ authority }: Core, platform: string): boolean =>
  accountsOn(platform, authority.owners).length > 0;

export class Claims {
  readonly #core: Core;
  readonly #open = new Map<string, { code: string; guesses: Map<string, number> }>();
  readonly #answers = new RateWindow();

  constructor(core: Core) {
    this.#core = core;
  }

  /** A code that is out stays the same for as long as the platform has no owner. */
  follow(platform: string): void {
    if (hasOwnerOn(this.#core, platform)) this.#open.delete(platform);
    else if (!this.#open.has(platform)) this.offerIfOwnerless(platform);
  }

  codeFor(platform: string): string | undefined {
    return this.#open.get(platform)?.code;
  }

  offerIfOwnerless(platform: string): void {
    if (isLocal(platform) || hasOwnerOn(this.#core, platform)) return;
    const code = Array.from({ length: codeLength }, () => alphabet[randomInt(alphabet.length)]).join('');
    this.#open.set(platform, { code, guesses: new Map() });
    this.#core.log.warn(`${platform} has no owner yet. Send the bot this in a DM: /claim ${code}`);
  }

  /** A code is always looked at, because one that a group has seen must be replaced. Only the answers are limited. */
  async answer(incoming: Incoming, guess: string): Promise<Handled> {
    const { person, message, now } = incoming;
    const handled = await this.#judge(incoming, guess);
    const isOwner = this.#core.authority.isOwner(person);
    return isOwner || this.#answers.admits(person.id, message.key, answersPerMinute, now) ? handled : {};
  }

  async #judge({ person, message }: Incoming, guess: string): Promise<Handled> {
    const { authority, config, log } = this.#core;
    const { platform, type } = message.address;
    const claim = this.#open.get(platform);
    const isRight = guess.toUpperCase().replace(/[^A-Z0-9]/g, '') === claim?.code;
    if (type !== 'dm' || person.anonymous) {
      // The whole group has now seen the code.
      if (isRight) this.offerIfOwnerless(platform);
      return claim ? { reply: texts.claimInDm } : {};
    }
    if (authority.isOwner(person)) return { reply: texts.claimed };
    if (!claim) return { reply: texts.nothingToClaim };

    const guesses = claim.guesses.get(person.id) ?? 0;
    if (guesses >= guessesPerPerson) return {};
    if (!guess) return { reply: texts.codeMissing };
    if (!isRight) {
      claim.guesses.set(person.id, guesses + 1);
      if (claim.guesses.size > guessersPerCode) this.offerIfOwnerless(platform);
      return { reply: texts.wrongCode(guessesPerPerson - guesses - 1) };
    }
    this.#open.delete(platform);
    try {
      await config.addOwner(person.id);
    } catch (error) {
      this.#open.set(platform, claim);
      log.error(`${person.id} gave the right code, but ${config.path} could not be written: ${messageOf(error)}`);
      return { reply: texts.claimNotSaved(person.id) };
    }
    log.info(`${person.id} is now an owner, and is saved in ${config.values.database ? 'the database' : config.path}.`);
    return { reply: texts.claimed };
  }
}
