// Discord allows a bot 50 requests a second, and discord.js keeps to that by itself. The stand-in has no such limit,
// and with it on, the relay and Errand would both measure only that.
import { DefaultRestOptions } from 'discord.js';

DefaultRestOptions.globalRequestsPerSecond = Number.POSITIVE_INFINITY;
