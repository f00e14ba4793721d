/** No setting takes these away. Without them a session could not reach its other tools, read their output or hand in its result. */
export const essentialTools = ['more_tools', 'read_output', 'report_to_parent', 'structured_output'];
