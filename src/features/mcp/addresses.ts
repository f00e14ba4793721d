// Errand cannot know what a server does with an address that it is given, so each counts as one that data is sent to.
import { mapTexts } from '../../config/env.ts';

const inText = /\b(?:(?:https?|wss?|ftp):|[a-z][\w+.-]{0,30}:\/\/)[^\s"<>]+/gi;
/** Browsers and fetchers add the scheme to what they are given under such a name. */
const addressKey = /(?:ur[li]|link|href|website|domain|host(?:name)?)s?$/i;

/** A resource's URI names something inside its server, unless it is a web address. */
export function addressesOfCall(tool: string, input: unknown): URL[] {
  return addressesIn(input).filter(({ protocol }) => tool !== 'read-resource' || /^https?:$/.test(protocol));
}

export function addressesIn(input: unknown): URL[] {
  const found: string[] = [];
  mapTexts(input, (value, path) => {
    const text = value.trim();
    const isAddress = addressKey.test(path.findLast((part) => typeof part === 'string') ?? '');
    // All of such a value is sent, whatever follows a space.
    if (hasHost(text)) found.push(text);
    else if (isAddress && /^(?:\/\/|[^\s/]+[.:][^\s/])/.test(text)) found.push(`https://${text.replace(/^\/\//, '')}`);
    found.push(...(text.match(inText) ?? []).filter((each) => each !== text).map(withoutPunctuation));
    return value;
  });
  return [...new Set(found)].filter(hasHost).map((address) => new URL(address));
}

const hasHost = (text: string): boolean => URL.canParse(text) && new URL(text).host !== '';

const withoutPunctuation = (address: string): string => address.replace(/[.,;:!?')\]]{1,4}$/, '');
