// Slash commands, completions and button presses. Discord allows three seconds for a first response, so commands and
// presses are deferred at once. The deferral ends as a private receipt; a command's real answer comes from the outbox.
import {
  type APIApplicationCommandAutocompleteInteraction,
  type APIApplicationCommandInteractionDataOption,
  type APIApplicationCommandStringOption,
  type APIChatInputApplicationCommandInteraction,
  type APIInteraction,
  type APIInteractionResponse,
  type APIMessageComponentInteraction,
  ApplicationCommandOptionType,
  ApplicationCommandType,
  type Client,
  InteractionResponseType,
  InteractionType,
  MessageFlags,
  type RESTPutAPIApplicationCommandsJSONBody,
  Routes,
  SnowflakeUtil,
} from 'discord.js';
import { messageOf } from '../../util/errors.ts';
import { inLanguage, languageOfTag, type Text } from '../../util/text.ts';
import type { AdapterHost, Inbound, MenuCommand } from '../adapter.ts';
import { renderDiscord } from '../markdown/discord.ts';
import { shortenByGraphemes } from '../markdown/split.ts';
import type { RetryQueue } from '../retry-queue.ts';
import { longestMessage } from './outbound.ts';
import { discordTexts } from './texts.ts';
import { dmContext, personOf, readContent, serverContext } from './translate.ts';

type Action = APIChatInputApplicationCommandInteraction | APIMessageComponentInteraction;

const delayNoticeMs = 5000;
const maxChoices = 25;
const longestChoice = 100;

async function eventOf(client: Client<true>, action: Action): Promise<Inbound> {
  const user = action.member?.user ?? action.user;
  if (!user) throw new Error('Discord did not say who it was from.');
  const context = action.guild_id ? await serverContext(client, action.channel.id) : dmContext(client, user.id);
  const sender = { ...personOf(user, action.member), language: languageOfTag(action.locale) };
  const common = { key: `interaction:${action.id}`, address: context.address, sender };
  if (action.type === InteractionType.MessageComponent) {
    return { type: 'inbound:press', ...common, data: action.data.custom_id };
  }
  const { name, values } = readSlash(action.data);
  return {
    type: 'inbound:message',
    ...common,
    chatTitle: context.chatTitle,
    at: SnowflakeUtil.timestampFrom(action.id),
    ...readContent([`/${name}`, ...values].join(' '), Object.values(action.data.resolved?.users ?? {}), context),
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
  queue: RetryQueue,
): (interaction: APIInteraction) => void {
  const warn = (error: unknown): void => host.log.warn(`Could not answer a Discord interaction: ${messageOf(error)}`);

  function respond({ id, token }: APIInteraction, body: APIInteractionResponse): Promise<unknown> {
    return client.rest.post(Routes.interactionCallback(id, token), { body, auth: false }).catch(warn);
  }

  async function editReply({ application_id, token, locale }: Action, text: Text | string): Promise<void> {
    const words = inLanguage(text, languageOfTag(locale));
    const [content] = await renderDiscord({ text: words }, longestMessage);
    const body = { content, allowed_mentions: { parse: [] } };
    await client.rest.patch(Routes.webhookMessage(application_id, token), { body, auth: false }).catch(warn);
  }

  async function complete(interaction: APIApplicationCommandAutocompleteInteraction): Promise<void> {
    const { name, values } = readSlash(interaction.data);
    const fitting = host.complete(name, values[0] ?? '').filter((value) => value.length <= longestChoice);
    const choices = fitting.slice(0, maxChoices).map((value) => ({ name: value, value }));
    await respond(interaction, {
      type: InteractionResponseType.ApplicationCommandAutocompleteResult,
      data: { choices },
    });
  }

  async function handle(action: Action): Promise<void> {
    const data = { flags: MessageFlags.Ephemeral };
    await respond(action, { type: InteractionResponseType.DeferredChannelMessageWithSource, data });
    const delayNotice = setTimeout(() => void editReply(action, discordTexts.delayed), delayNoticeMs);
    const answer = await eventOf(client, action)
      .then(queue.emit)
      .catch((error) => {
        warn(error);
        return discordTexts.notReceived;
      });
    clearTimeout(delayNotice);
    await editReply(action, answer || discordTexts.received);
  }

  return (interaction) => {
    if (interaction.type === InteractionType.ApplicationCommandAutocomplete) complete(interaction).catch(warn);
    else if (isAction(interaction)) handle(interaction).catch(warn);
  };
}

type Menu = Pick<AdapterHost, 'commands' | 'complete'>;

const bare = 'show';
const longestDescription = 100;
/** In the order that their values are typed. A completed first argument needs a field to itself. */
const optionNames = { first: 'key', rest: 'value', all: 'arguments' };

function described({ en, zh }: Text): { description: string; description_localizations: Record<string, string> } {
  return {
    description: shortenByGraphemes(en, longestDescription),
    description_localizations: { 'zh-CN': shortenByGraphemes(zh, longestDescription) },
  };
}

function optionsOf({ name, usage }: MenuCommand, menu: Menu): APIApplicationCommandStringOption[] {
  if (!usage) return [];
  const option = {
    type: ApplicationCommandOptionType.String,
    description: shortenByGraphemes(usage, longestDescription),
  } as const;
  if (menu.complete(name, '').length === 0) return [{ ...option, name: optionNames.all }];
  return [
    { ...option, name: optionNames.first, autocomplete: true },
    { ...option, name: optionNames.rest },
  ];
}

/**
 * Slash names cannot hold a dot, so `session.set` is the subcommand `/session set`. A command that has subcommands
 * cannot be run bare, so `session` itself becomes `/session show`.
 */
export function slashCommands(menu: Menu): RESTPutAPIApplicationCommandsJSONBody {
  const families = new Map<string, { head: MenuCommand; members: MenuCommand[] }>();
  for (const command of menu.commands.filter(({ name }) => /^[a-z0-9_-]{1,32}(\.[a-z0-9_-]{1,32})?$/.test(name))) {
    const [root = ''] = command.name.split('.');
    const { head = command, members = [] } = families.get(root) ?? {};
    families.set(root, { head, members: [...members, command] });
  }
  return [...families].map(([root, { head, members }]) => ({
    name: root,
    ...described(head.help),
    options: members.every(({ name }) => name === root)
      ? optionsOf(head, menu)
      : members.map((command) => ({
          type: ApplicationCommandOptionType.Subcommand,
          name: command.name.split('.')[1] ?? bare,
          ...described(command.help),
          options: optionsOf(command, menu),
        })),
  }));
}

/** The command as Errand spells it, and what was typed into its fields. */
function readSlash(data: { name: string; options?: APIApplicationCommandInteractionDataOption[] }): {
  name: string;
  values: string[];
} {
  const sub = data.options?.find((option) => option.type === ApplicationCommandOptionType.Subcommand);
  const options = (sub ?? data).options ?? [];
  const values = Object.values(optionNames).flatMap((name) =>
    options.flatMap((option) => (option.name === name && 'value' in option ? [String(option.value)] : [])),
  );
  return { name: sub && sub.name !== bare ? `${data.name}.${sub.name}` : data.name, values };
}
