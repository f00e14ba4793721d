// Slash commands, completions and button presses. Discord allows three seconds for a first response, so commands and
// presses are deferred at once. The deferral ends as a private receipt; a command's real answer comes from the outbox.
import {
  type APIApplicationCommandAutocompleteInteraction,
  type APIChatInputApplicationCommandInteraction,
  type APIInteraction,
  type APIInteractionResponse,
  type APIMessageComponentInteraction,
  ApplicationCommandType,
  type Client,
  InteractionResponseType,
  InteractionType,
  MessageFlags,
  Routes,
  SnowflakeUtil,
} from 'discord.js';
import { messageOf } from '../../util/errors.ts';
import { inLanguage, type Text } from '../../util/text.ts';
import type { AdapterHost, Inbound } from '../adapter.ts';
import type { Intake } from '../intake.ts';
import { renderDiscord } from '../markdown/discord.ts';
import { readSlash } from './commands.ts';
import { longestMessage } from './outbound.ts';
import { dmScene, serverScene } from './scene.ts';
import { discordTexts } from './texts.ts';
import { personOf, readContent } from './translate.ts';

type Action = APIChatInputApplicationCommandInteraction | APIMessageComponentInteraction;

const patienceMs = 5000;
const mostChoices = 25;
const longestChoice = 100;

async function eventOf(client: Client<true>, action: Action): Promise<Inbound> {
  const user = action.member?.user ?? action.user;
  if (!user) throw new Error('Discord did not say who it was from.');
  const scene = action.guild_id ? await serverScene(client, action.channel.id) : dmScene(client, user.id);
  const common = { key: `interaction:${action.id}`, address: scene.address, sender: personOf(user, action.member) };
  if (action.type === InteractionType.MessageComponent) {
    return { type: 'inbound:press', ...common, data: action.data.custom_id };
  }
  const { name, values } = readSlash(action.data);
  return {
    type: 'inbound:message',
    ...common,
    chatTitle: scene.chatTitle,
    at: SnowflakeUtil.timestampFrom(action.id),
    ...readContent([`/${name}`, ...values].join(' '), Object.values(action.data.resolved?.users ?? {}), scene),
    mentionsBot: true,
  };
}

function isAction(interaction: APIInteraction): interaction is Action {
  return (
    interaction.type === InteractionType.MessageComponent ||
    (interaction.type === InteractionType.ApplicationCommand &&
      interaction.data.type === ApplicationCommandType.ChatInput)
  );
}

export function interactionHandler(
  client: Client<true>,
  host: AdapterHost,
  intake: Intake,
): (interaction: APIInteraction) => void {
  const warn = (error: unknown): void => host.log.warn(`Could not answer a Discord interaction: ${messageOf(error)}`);

  function respond({ id, token }: APIInteraction, body: APIInteractionResponse): Promise<unknown> {
    return client.rest.post(Routes.interactionCallback(id, token), { body, auth: false }).catch(warn);
  }

  async function tell({ application_id, token, locale }: Action, text: Text | string): Promise<void> {
    const words = inLanguage(text, locale.startsWith('zh') ? 'zh' : 'en');
    const [content] = await renderDiscord({ text: words }, longestMessage);
    const body = { content, allowed_mentions: { parse: [] } };
    await client.rest.patch(Routes.webhookMessage(application_id, token), { body, auth: false }).catch(warn);
  }

  async function complete(interaction: APIApplicationCommandAutocompleteInteraction): Promise<void> {
    const { name, values } = readSlash(interaction.data);
    const fitting = host.complete(name, values[0] ?? '').filter((value) => value.length <= longestChoice);
    const choices = fitting.slice(0, mostChoices).map((value) => ({ name: value, value }));
    await respond(interaction, {
      type: InteractionResponseType.ApplicationCommandAutocompleteResult,
      data: { choices },
    });
  }

  async function act(action: Action): Promise<void> {
    const data = { flags: MessageFlags.Ephemeral };
    await respond(action, { type: InteractionResponseType.DeferredChannelMessageWithSource, data });
    const patience = setTimeout(() => void tell(action, discordTexts.delayed), patienceMs);
    const answer = await eventOf(client, action)
      .then(intake.emit)
      .catch((error) => {
        warn(error);
        return discordTexts.notReceived;
      });
    clearTimeout(patience);
    await tell(action, answer || discordTexts.received);
  }

  return (interaction) => {
    if (interaction.type === InteractionType.ApplicationCommandAutocomplete) complete(interaction).catch(warn);
    else if (isAction(interaction)) act(interaction).catch(warn);
  };
}
