// For platforms that show text and nothing else.
import { flatten } from './marks.ts';
import { split } from './split.ts';
import { type Source, toStyled } from './styled.ts';

/** Gives no piece for a blank message. */
export async function renderPlain(message: Source, limit: number): Promise<string[]> {
  const text = flatten(await toStyled(message));
  return split({ text, spans: [] }, limit).map((piece) => piece.text);
}
