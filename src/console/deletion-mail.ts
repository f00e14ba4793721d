// Apart from the deletion itself, which is loaded only when it is needed.
import { defineAction } from '../session/actions.ts';

/** Finishes deleting a chat, if a crash cut that short. */
export const deletionDue = defineAction('console.delete-chat');
