// Masks secrets in what people will see. Rendering can join the parts of a secret that markup held apart.
import { maskDisguised } from '../../util/disguises.ts';
import { type MessageText, toStyled } from './render.ts';
import { flatten, type Styled } from './styled.ts';

/** Gives the same object if it shows no secret. One that does loses its styles, which would no longer fit. */
export function maskStyled(styled: Styled, secrets: readonly string[]): Styled {
  // The flattened form is checked too, because it includes the addresses of links.
  for (const shown of new Set([styled.text, flatten(styled)])) {
    const text = maskDisguised(shown, secrets);
    if (text !== shown) return { text, spans: [] };
  }
  return styled;
}

/** The text with no secret in it, either as it is written or as it is rendered. */
export async function maskSource({ text: given, markdown }: MessageText, secrets: readonly string[]): Promise<string> {
  const text = maskDisguised(given, secrets);
  const styled = await toStyled({ text, markdown });
  const masked = styled.text === text ? styled : maskStyled(styled, secrets);
  return masked === styled ? text : asCode(masked.text);
}

/** A code block keeps the masked text from being read as Markdown again. */
function asCode(text: string): string {
  const fence = '~'.repeat((text.match(/~+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2) + 1);
  return `${fence}\n${text}\n${fence}`;
}
