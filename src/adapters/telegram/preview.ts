// A reply that is still being written: a draft in a DM, and elsewhere a silent message that is edited, then deleted.
import { randomInt } from 'node:crypto';
import type { Address } from '../../chat.ts';
import { DeliveryError, type Preview } from '../adapter.ts';
import { type Piece, toPieces } from './pieces.ts';
import type { Sender } from './sender.ts';

/** `groupPauseMs` is the least time between two updates in a group. Those that come sooner are skipped. */
export function createPreview(sender: Sender, address: Address, groupPauseMs: number): Preview {
  return address.type === 'dm' ? draftPreview(sender, address) : messagePreview(sender, address, groupPauseMs);
}

/** Telegram takes a draft away by itself, when the reply comes or after 30 seconds. */
function draftPreview(sender: Sender, address: Address): Preview {
  const draftId = randomInt(1, 2 ** 31);
  return {
    async update(markdown) {
      const piece = await newestPiece(markdown);
      if (piece) await sender.draft(address, draftId, piece);
    },
  };
}

function messagePreview(sender: Sender, address: Address, pauseMs: number): Preview {
  let messageId: string | undefined;
  let quietUntil = 0;
  return {
    async update(markdown) {
      const piece = performance.now() >= quietUntil && (await newestPiece(markdown));
      if (!piece) return;
      quietUntil = performance.now() + pauseMs;
      if (messageId) await sender.edit(address, messageId, piece);
      else
        messageId = await sender.send(address, piece, true).catch((error) => {
          // Each further try could leave another copy that nobody can remove.
          if (error instanceof DeliveryError && error.failure.kind === 'unconfirmed') quietUntil = Infinity;
          throw error;
        });
    },
    get messageId() {
      return messageId;
    },
  };
}

async function newestPiece(markdown: string): Promise<Piece | undefined> {
  return (await toPieces({ text: markdown, markdown: true })).at(-1);
}
