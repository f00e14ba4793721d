// What the model is told about rights and limits. Each refusal says why, what would change it, and what to do now.

export const carryOn =
  'Do not retry it or reach the same end another way. Do what you can with the tools that you have, and say what was left out.';

export const authorityPrompts = {
  refused(because: 'denied' | 'no-owner' | 'nobody-may', rank: number): string {
    const escalation = 'or turn on approvals.escalate so that she is asked';
    const cause = {
      denied: 'the config forbids this tool to everyone. Only removing it from authority.deny would change that.',
      'no-owner': `this needs the owner's confirmation, and there is no owner in this turn. The owner can ask for it herself, ${escalation}.`,
      'nobody-may':
        rank > 2
          ? `only an owner may use this. She can ask for it herself, ${escalation}.`
          : `this needs level ${rank}, which nobody in this turn has. Someone who has it can ask; the owner can raise a level with /level, ${escalation}.`,
    }[because];
    return `Refused: ${cause} ${carryOn}`;
  },
  unwelcome: `Refused: someone whom this call is for has been banned or has lost access here. Only the owner can change that. ${carryOn}`,
  planning: `Refused: this session is in plan mode, where only read-only tools run. The owner can change permissionMode. ${carryOn}`,
  needsPerson: `Refused: this tool needs a person in front of it, so it works only in a chat turn that someone started. ${carryOn}`,
  checkFailed: (problem: string): string =>
    `Refused: the rights check failed (${problem}). It may work once that is mended. ${carryOn}`,
  tooManyCards: (limit: { cards: number; minutes: number }): string =>
    `Refused: this chat has raised ${limit.cards} approval cards in ${limit.minutes} minutes. It can ask again later. ${carryOn}`,
  needsTooMuch: (excess: readonly string[], rest: readonly string[]): string =>
    `Refused: needs asks for ${excess.join(', ')}, which is more than whoever would approve this may give. Call again with needs: ${JSON.stringify(rest)}.`,
  approverLostRights: `Refused: whoever approved this no longer has the right to. Someone who has can ask again. ${carryOn}`,
  rightsChanged: `Refused: rights changed while this call waited, and it now needs an approval. They can ask again. ${carryOn}`,
  clientNeedsHuman: (tool: string): string =>
    `needs_human: ${tool} needs the owner's approval, and nobody can be asked from here. She can allow it by adding "tool:${tool}" to authority.restrictedPolicy.allow in Errand's config.`,
  notApproved(choice: string, reason: string | undefined): string {
    if (choice === 'expired')
      return `Refused: nobody answered the approval card in time. They can ask again. ${carryOn}`;
    if (choice === 'cancelled') return `Refused: the approval card was withdrawn. They can ask again. ${carryOn}`;
    return `Refused: the approver denied this call${reason ? `, saying ${JSON.stringify(reason)}` : ''}. ${carryOn}`;
  },
};
