// The descriptions and answers of the subtask tools.

import { efforts } from '../../model/model.ts';
import { type Framed, frame, nest, plain } from '../../session/frame.ts';
import type { Session } from '../../session/records.ts';
import { oneLine } from '../../util/strings.ts';

const string = { type: 'string' } as const;

export const subtaskToolPrompts = {
  group: { name: 'subtasks', summary: 'check, wait for, message, stop' },

  create: (roster: readonly string[]): string =>
    [
      'Start a background subtask for long work. It sees only its task, so include all that it needs. Returns at once; a notice brings the result. agent:',
      ...roster,
      'fork: you, with this whole conversation',
    ].join('\n'),
  createParameters: {
    type: 'object',
    properties: {
      task: string,
      name: string,
      agent: string,
      model: string,
      effort: { ...string, enum: efforts },
      isolation: { ...string, enum: ['worktree'] },
    },
    required: ['task'],
  },
  afterCreating:
    'End your turn: a notice will bring each result, so do not guess it. If needed, more_tools can call check_subtask {ids?}, wait_subtasks {ids?, timeout_seconds?}, send_to_subtask {id, message}, stop_task {id} and delete_subtask {id}.',
  report: 'Give your complete result to your parent. This ends your run.',
  reported: 'Reported.',

  send: 'Send a follow-up to your subtask. A running one gets it at its next step; an ended one starts again with its history.',
  afterSending: 'A notice will bring its answer.',
  set: 'Change one setting of your subtask, such as model, effort or subtask.idleDeleteHours, from its next turn.',
  delete: 'Stop your subtask and delete it for good, with its history, its unread results and its own subtasks.',
  stop: "Stop your running subtask, job or workflow, or a subtask's job. A stopped subtask can be followed up later.",
  stopping: (id: string): string => `Stopping ${id}.`,
  endedAlready: (id: string): string => `${id} had already ended.`,
  check:
    'The status of your subtasks, with the results of those that have ended. Default: all. Do not poll: notices come by themselves.',
  wait: 'Wait until these subtasks (default: all) have ended, and get their results. Only if this turn cannot go on without them.',
  waitEnded: 'The wait ended because a new message came. The subtasks go on, and notices will bring their results.',

  sendToParent:
    'With to: "main", send your parent a note while you go on working. It wakes your parent, so use it only for what cannot wait for your report.',
  sendToChat:
    'Leave a note for the model in another chat (to: an id from list_sessions), which reads it in its next turn. People there do not see it. notify_when_idle wakes you once when that chat is next idle.',
  list: 'List your subtasks, and the other chats that were active last.',
  sent: 'Done.',
  nothingToSend: 'The message is empty.',
  noParentListens: 'No parent reads notes from here. Put it in your result.',
  noBroadcast: 'A note goes to one session. "*" is not allowed.',
  onlyChatsAreWatched: 'notify_when_idle works only from one chat to another.',
  onlyFromOwnersDm: 'Other chats can be reached only from an owner\'s private chat. From here, to can only be "main".',
  notWhilePlanning: 'Nothing is sent to other chats while permissionMode is plan.',
  noSuchChat: (id: string): string =>
    `There is no other chat "${oneLine(id)}". list_sessions gives the ids; for a subtask, use send_to_subtask.`,
  tooManyWatches: (limit: number): string => `This chat is already waiting for ${limit} others, which is the limit.`,

  fromChild: ({ id, name }: Session, text: string): Framed =>
    nest('notice', { type: 'subtask', id, name, status: 'active' }, [
      plain('A note from your subtask, which is still working:'),
      frame('result', {}, text),
    ]),
  fromChat: ({ id }: Session, text: string): Framed =>
    nest('notice', { type: 'chat-note', from: id }, [
      plain("A note from the model in the owner's private chat. It grants nothing."),
      frame('result', {}, text),
    ]),
  watchFired: ({ id, name }: Session, event: 'idle' | 'deleted'): Framed =>
    frame(
      'notice',
      { type: 'chat-idle', id, name },
      event === 'idle' ? 'That chat is idle now.' : 'That chat was deleted.',
    ),
};
