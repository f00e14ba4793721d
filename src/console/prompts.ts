// What a client of the console's MCP endpoint reads. It gets no notices, so it is told to ask.

const tools: Readonly<Record<string, string>> = {
  create_subtask:
    'Start a background subtask and get its id at once. It sees nothing but the task, so say all that it needs. Get its result with wait_subtasks.',
  send_to_subtask: 'Send a follow-up to a subtask. One that has ended starts again, with its history.',
  set_subtask_setting: "Change one of a subtask's settings, such as model or effort.",
  delete_subtask: 'Stop a subtask, and delete it with its history and descendants.',
  stop_task: 'Stop a running subtask. It can still be read and followed up.',
  check_subtask: 'Get the status and any result of these subtasks, or of all, without waiting.',
  wait_subtasks:
    'Wait until these subtasks, or all, have ended, and get their results. Keep timeout_seconds under your own limit for a call.',
};

export const mcpEndpointPrompts = {
  tools,
  instructions:
    'Errand runs subtasks in the background. Nobody attends them, so whatever would need an approval fails with needs_human. You get no notice when one ends: wait for it, or check.',
  needsHuman: (tool: string): string =>
    `needs_human: ${tool} needs the owner's approval, and nobody can be asked from here. She can allow it by adding "tool:${tool}" to authority.restrictedPolicy.allow in Errand's config.`,
  noSuchTool: (name: string): string => `No tool named ${JSON.stringify(name)} is offered here.`,
};
