import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import type { Handler } from '../session/actions.ts';
import { noteIfNew } from '../session/history.ts';
import type { Session } from '../session/records.ts';
import type { Effect, Scope } from '../session/scope.ts';
import { accessTo } from '../session/toolbox.ts';
import { workEnded } from '../session/work.ts';
import { messageOf } from '../util/errors.ts';
import { ownersAgents } from './agents/catalogue.ts';
import { permits, profile } from './agents/profile.ts';
import { rosterNote } from './agents/roster.ts';
import { taskCommands } from './commands.ts';
import { Debouncer } from './debouncer.ts';
import { forgetWatches, idleWatchesTable, isWatched, tellIfIdle, tellWatchers, watchBegan } from './idle-watch.ts';
import { fewestMessages, label, labelEveryMs } from './labels.ts';
import { dropUnread, isParent, keepReceipts, releaseNotices, settleReceipts, statusNote } from './notices.ts';
import { beforeDeletion } from './operations.ts';
import { subtaskPrompts } from './prompts.ts';
import { activeIds, subtaskOf, subtasksAsWork, subtasksTable } from './records.ts';
import { advance, endIfOutOfSteps, lifeHandlers, recheckExpiries } from './runs.ts';
import { subtaskSettings } from './settings.ts';
import { closeStatus, scheduleStatus, statusDue, updateStatus } from './status-message.ts';
import { createTool, reportTool } from './tools/create.ts';
import { managingTools } from './tools/manage.ts';
import { messageTools } from './tools/messages.ts';
import { endWaits, readingTools } from './tools/read.ts';
import { removeTranscript, syncTranscript, transcriptOrphaned } from './transcript.ts';

const transcriptDelayMs = 1000;

/** A fork's prefix is the kernel's variable now. Journals name it in `set` events and in checkpoints. */
const forkPrefixRenamed = `UPDATE journal
  SET events = REPLACE(REPLACE(events, '"key":"subtask.prefix"', '"key":"errand_fork.prefix"'), '"subtask.prefix":', '"errand_fork.prefix":')
  WHERE events LIKE '%"subtask.prefix"%'`;

const isSubtask = ({ kind }: Session): boolean => kind === 'subtask';

/** Something that the session started has ended or been revived, so whatever depends on that is checked again. */
async function afterWork(core: Core, scope: Scope): Promise<Effect[]> {
  const { session, state } = scope;
  const effects: Effect[] = [];
  if (isParent.get(state)) {
    const running = await activeIds(core.store, session.id);
    effects.push(...endWaits(scope, running), ...scheduleStatus(scope, running.length > 0));
    if (running.length === 0) effects.push(releaseNotices(scope));
  }
  return isSubtask(session) ? [...effects, ...(await advance(core, scope, { type: 'workEnded' }))] : effects;
}

function handlers(core: Core): Handler[] {
  return [
    workEnded.handledBy((scope) => afterWork(core, scope)),
    ...lifeHandlers(core),
    statusDue.handledBy((scope) => updateStatus(core, scope)),
    watchBegan.handledBy((scope, afterNote) => (afterNote ? [isWatched.set(true)] : tellIfIdle(core, scope))),
  ];
}

/** A summary may have lost the task's own words. */
async function taskAfterCompaction({ store }: Core, { session, state }: Scope): Promise<Effect[]> {
  const subtask = session.checkpoint > 0 && !state.shown.task ? await subtaskOf(store, session.id) : undefined;
  return subtask ? noteIfNew(state, 'task', subtaskPrompts.taskAgain(subtask.task), subtask.origin) : [];
}

export function subtaskFeature(core: Core): Feature {
  const create = createTool(core);
  const labels = new Debouncer<string>(core, labelEveryMs, (id, signal) => label(core, id, signal));
  const markForLabel = ({ session: { id }, state }: Scope): void => {
    if (state.history.length >= fewestMessages) labels.mark(id, id);
  };
  const transcripts = new Debouncer<Session>(core, transcriptDelayMs, (session) => syncTranscript(core, session));
  let stopListening: (() => void) | undefined;

  return {
    name: 'subtask',
    schema: [[subtasksTable, idleWatchesTable].join(';\n'), subtasksAsWork, forkPrefixRenamed],
    settings: subtaskSettings,
    tools: [create, reportTool(core), ...managingTools(core), ...readingTools(core), ...messageTools(core)],
    commands: taskCommands(core),
    handlers: handlers(core),

    async start() {
      stopListening = core.store.on(transcriptOrphaned, (gone) => {
        removeTranscript(core, gone).catch((error) =>
          core.log.warn(`A transcript was left behind: ${messageOf(error)}`),
        );
      });
      await ownersAgents(core);
    },
    stop() {
      stopListening?.();
      labels.stop();
      transcripts.stop();
    },

    prompt: ({ session, state }) =>
      isSubtask(session) ? subtaskPrompts.system(session.name, profile.get(state)?.prompt) : undefined,
    toolAccess({ state }, tool) {
      const agent = profile.get(state);
      return agent && !permits(agent, tool) ? 'withdrawn' : undefined;
    },
    // What limits a caller also limits the workflow through which it starts children.
    inherit: ({ state }, child) => (isSubtask(child) ? undefined : [profile.set(profile.get(state))]),

    async taking(scope, inputs) {
      const opening = scope.state.turn?.inputs.length === 0;
      const delegates = opening && accessTo(core.features, scope, create) === 'listed' && !scope.session.base;
      return [
        ...(opening && isSubtask(scope.session) ? await advance(core, scope, { type: 'turnOpened', inputs }) : []),
        ...(delegates ? await rosterNote(core, scope) : []),
        ...keepReceipts(scope, inputs),
      ];
    },

    async beforeModel(scope) {
      const { session, state } = scope;
      const note = isParent.get(state) ? await statusNote(core, scope) : [];
      if (!isSubtask(session)) return note;
      markForLabel(scope);
      return [...(await taskAfterCompaction(core, scope)), ...note, ...endIfOutOfSteps(scope)];
    },
    replied(scope, { message }) {
      const { session } = scope;
      if (!isSubtask(session) || message.calls.length === 0) return undefined;
      markForLabel(scope);
      transcripts.mark(session.id, session);
      return undefined;
    },

    async turnEnded(scope, turn, ending) {
      const { session, state } = scope;
      const receipts = isParent.get(state) ? await settleReceipts(core.store, scope, turn, ending) : [];
      if (!isSubtask(session))
        return isWatched.get(state) ? [...receipts, ...(await tellIfIdle(core, scope))] : receipts;
      transcripts.mark(session.id, session);
      const reported = Boolean(state.history.findLast((message) => message.role === 'assistant')?.calls.length);
      return [...receipts, ...(await advance(core, scope, { type: 'turnEnded', turn, ending, reported }))];
    },

    clearing: (scope) => [...dropUnread(scope.session.id), isParent.set(undefined), ...closeStatus(scope)],
    async deleting(session) {
      if (!isSubtask(session)) return session.parentId ? undefined : tellWatchers(core, session, 'deleted');
      labels.unmark(session.id);
      transcripts.unmark(session.id);
      await removeTranscript(core, session);
      return [...(await beforeDeletion(core, session)), transcriptOrphaned({ id: session.id, rootId: session.rootId })];
    },
    tidy: async (now) => [forgetWatches(now), ...(await recheckExpiries(core, now))],
  };
}
