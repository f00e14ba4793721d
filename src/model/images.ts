// Every request carries the history's images again, so a few large ones would exhaust the memory and the provider.
import { stat } from 'node:fs/promises';
import { imagesIn, type MediaFile, type Message } from './model.ts';

const omittedImage = '[An image was here, but is left out to make room for newer ones.]';

/** This is large enough for any one attachment. */
const mostImageBytes = 20 * 2 ** 20;

/** Keeps the newest images that fit together, and says where one was left out. */
export async function withImagesThatFit(messages: readonly Message[]): Promise<readonly Message[]> {
  const omitted = new Set<MediaFile>();
  let room = mostImageBytes;
  for (const image of imagesIn(messages).reverse()) {
    const bytes = (await stat(image.path).catch(() => undefined))?.size ?? 0;
    if (bytes > room) omitted.add(image);
    else room -= bytes;
  }
  if (omitted.size === 0) return messages;
  return messages.map((message) => {
    if (message.role !== 'user' || !message.images?.some((image) => omitted.has(image))) return message;
    const images = message.images.filter((image) => !omitted.has(image));
    return { ...message, text: `${message.text}\n${omittedImage}`, images };
  });
}
