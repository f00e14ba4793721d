// The steps of `errand setup` that connect platforms. It asks what the adapters' descriptions say.

import { log } from '@clack/prompts';
import type { ConfigFile } from '../../config/config.ts';
import { type Answers, faultIn, isConnected, type Offer, offers } from '../../config/platform-setups.ts';
import { platformStep, tryPlatform } from '../../setup/steps.ts';
import { askSecret, askText, askUntilItWorks, choose, confirm, passes } from './ask.ts';

/** Gives nothing if a secret is left empty. */
async function ask({ questions }: Offer): Promise<Answers | undefined> {
  const answers: Answers = {};
  for (const question of questions) {
    const { key, label, variable, usual = '' } = question;
    const answer = await (variable
      ? askSecret(label.en, 'skips')
      : askText(label.en, usual, (typed) => faultIn(question, typed)));
    if (!answer) return undefined;
    answers[key] = answer;
  }
  return answers;
}

async function connect(config: ConfigFile, offer: Offer): Promise<void> {
  const { instructions, packages } = offer;
  log.info(instructions.en);
  if (packages)
    log.info(
      `It needs a plugin. In another terminal, run:\nnpm install --prefix "${config.dir}" ${packages.join(' ')}`,
    );
  await askUntilItWorks(config, async (secrets) => {
    const answers = await ask(offer);
    return answers && platformStep(config, secrets, offer, answers);
  });
}

async function wantsNew(config: ConfigFile, offer: Offer): Promise<boolean> {
  const { label, suggested } = offer;
  if (!isConnected(config.values, offer)) return suggested !== undefined && confirm(`Connect ${label}?`, suggested);
  return !(await confirm(`Keep this ${label} bot?`, await passes(() => tryPlatform(config, offer), config.secrets)));
}

export async function setUpPlatforms(config: ConfigFile): Promise<void> {
  for (const offer of offers) if (await wantsNew(config, offer)) await connect(config, offer);
  for (;;) {
    const others = offers.filter((offer) => offer.suggested === undefined && !isConnected(config.values, offer));
    if (others.length === 0) return;
    const choices = Object.fromEntries(others.map(({ platform, label }) => [platform, { label }]));
    const chosen = await choose<string>('Connect another platform?', { none: { label: 'No' }, ...choices });
    const offer = others.find(({ platform }) => platform === chosen);
    if (!offer) return;
    await connect(config, offer);
  }
}
