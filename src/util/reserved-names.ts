// Plugins share Errand's names, and may have taken any that the first release left free. So whatever Errand has added
// since is stored under a prefix, tables and indexes too, and a name that people or models use gives way to a plugin's.

export const ownPrefix = 'errand_';

const names = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/));

/** What 0.1.0 named. Never add to it. */
const reserved = {
  feature: names(`
    chat authority commands usage subtask workspace output shell schedule workflow web memory skills mcp media
    context console sessions journal settings outbox cluster`),
  tool: names(`
    ask_user create_subtask report_to_parent send_to_subtask set_subtask_setting delete_subtask stop_task
    check_subtask wait_subtasks send_message list_sessions read_file list_files search_files write_file edit_file
    read_output bash monitor remind cron_create cron_list cron_delete schedule_wakeup run_workflow structured_output
    web_fetch remember recall forget read_skill send_file more_tools`),
  command: names(`
    help status whoami stop clear undo mute unmute approve deny allow disallow level model session session.set
    session.reset usage tasks task cron loop memory`),
  setting: names(`
    model fallbackModels effort contextTokens maxSteps language timezone access trigger names trigger.every
    trigger.cooldownSeconds permissionMode approvals.escalate approvals.timeoutMinutes unattended
    limits.turnsPerMinute limits.tokensPerDay subtask.enabled subtask.model subtask.maxDepth subtask.maxBackground
    subtask.maxPerTree subtask.maxWaitMs subtask.gatherMs subtask.idleDeleteHours subtask.progressLabels
    subtask.queue workspace workspace.trusted shell.maxJobs shell.backgroundEndsWithTurn shell.network
    shell.privateAddresses workflow.always workflow.maxRunning workflow.keepDays web.privateHosts trigger.context
    history.keepDays vision.model transcription.model persona tools`),
  action: names(`
    stop card.expire history.clear history.undo mute.begin mute.end usage.carryOn work.ended subtask.stop
    subtask.job-wait-over subtask.expire subtask.expired subtask.worktree-wanted subtask.worktree-left
    subtask.status subtask.watch shell.ended shell.lease schedule.due workflow.proceed workflow.report
    workflow.deleted workflow.expire memory.changed media.read media.drop`),
  variable: names(`
    authority.approvers context.rank context.tried memory.notes memory.shown mute.until subtask.agent subtask.parent
    subtask.prefix subtask.roster subtask.status subtask.tally subtask.watched workflow.prompts workflow.reminders
    workflow.schema workflow.stamp workspace.instructions`),
};

export type NameKind = keyof typeof reserved;

export const isReserved = (kind: NameKind, name: string): boolean => reserved[kind].has(name);

/** A name of Errand's own, in a form that is no plugin's. */
export function ownName(kind: NameKind, name: string): string {
  return isReserved(kind, name) || name.startsWith(ownPrefix) ? name : `${ownPrefix}${name}`;
}
