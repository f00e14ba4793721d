import { isOwnersDm } from '../../authority/cards/routes.ts';
import type { Core } from '../../core.ts';
import type { Command, Handled, Incoming } from '../../feature.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import { firstWord } from '../../util/strings.ts';
import { compose, lines, type Text } from '../../util/text.ts';
import { problemWith, remarkOn } from './entries.ts';
import type { Servers } from './servers.ts';
import { texts } from './texts.ts';

/** The query of the address that a browser was sent back to after a sign-in, if the text has one. */
function answerIn(text: string): URLSearchParams | undefined {
  const query = new URLSearchParams(/\?([^\s#<>]+)/.exec(text)?.[1]);
  return query.has('state') && (query.has('code') || query.has('error')) ? query : undefined;
}

/** The owner may paste that address with no command before it. The model then does not see it. */
export async function pastedSignIn(core: Core, servers: Servers, incoming: Incoming): Promise<Handled | undefined> {
  const answer = servers.running.size > 0 && core.authority.isOwner(incoming.person) && answerIn(incoming.message.text);
  const reply = answer && (await servers.finishSignIn(answer));
  return reply ? { reply } : undefined;
}

export function mcpCommand(core: Core, servers: Servers): Command {
  const ids = (): string[] => Object.keys(core.config.values.mcpServers);

  async function stateOf(id: string): Promise<Text> {
    const entry = core.config.values.mcpServers[id];
    if (entry && !entry.disabled && 'problems' in entry) return texts.failed(problemWith(core.config, id, entry));
    const toolset = servers.running.get(id);
    if (!toolset) return texts.disabled;
    const { state, signIn } = toolset.server;
    if (state.is === 'connected') return texts.connected(toolset.served.length, (await signIn?.hasTokens()) ?? false);
    if (state.is === 'failed') return texts.failed(state.problem);
    return state.is === 'signedOut' ? texts.needsSignIn(id) : texts[state.is];
  }

  async function lineOf(id: string): Promise<Text> {
    const state = await stateOf(id);
    return compose((language) => `${id}: ${state[language]}`);
  }

  async function details(id: string): Promise<Text> {
    const entry = core.config.values.mcpServers[id];
    const tools = servers.running.get(id)?.served ?? [];
    return lines(
      await lineOf(id),
      entry && !('problems' in entry) && remarkOn(id, entry),
      ...tools.map(({ name, risk }) => `• ${name} (${risk})`),
    );
  }

  const actions: Record<string, (id: string) => Promise<Text>> = {
    async restart(id) {
      await servers.start(id);
      return servers.running.has(id) ? texts.restarting(id) : lineOf(id);
    },
    async login(id) {
      const signIn = servers.running.get(id)?.server.signIn;
      if (!signIn) return texts.noOauth(id);
      return signIn.begin().then(
        (link) => servers.invite(id, link),
        (error) => texts.signInFailed(id, messageOf(error)),
      );
    },
    async logout(id) {
      const server = servers.running.get(id)?.server;
      if (!server?.signIn) return texts.noOauth(id);
      await server.signOut();
      return texts.signedOut(id);
    },
  };

  async function answer(args: string): Promise<Text> {
    if (ids().length === 0) return texts.none;
    if (!args) return lines(...(await Promise.all(ids().map(lineOf))), '', texts.usage);
    const pasted = answerIn(args);
    if (pasted) return (await servers.finishSignIn(pasted)) ?? texts.noSignIn;
    const [word, rest] = firstWord(args);
    const action = !ids().includes(args) && Object.hasOwn(actions, word.toLowerCase()) && actions[word.toLowerCase()];
    if (action && !rest) return texts.usage;
    const id = action ? rest : args;
    if (!ids().includes(id)) throw new UserError(texts.unknown(id, ids()));
    return (action || details)(id);
  }

  return {
    name: 'mcp',
    usage: '[NAME] [restart | login | logout NAME]',
    help: texts.help,
    risk: 'owner',
    complete: () => [...ids(), ...Object.keys(actions)],
    run: async (args, { chat }) => ({
      reply: isOwnersDm(core.authority, chat.address) ? await answer(args) : texts.onlyInDm,
    }),
  };
}
