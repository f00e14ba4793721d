export const meta = {
  name: 'review',
  description: 'Reviews committed code from several sides, each in its own git worktree, and verifies each finding. args: {target?, concerns?}',
  phases: ['Review', 'Verify'],
};

const {
  target = 'the last commit',
  concerns = ['correctness', 'security', 'error handling', 'missing tests'],
} = typeof args === 'string' ? { target: args } : (args ?? {});
const findingsPerConcern = 5;
const severities = ['high', 'medium', 'low'];

const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
const text = { type: 'string' };
const finding = object({ where: text, problem: text, severity: { type: 'string', enum: severities } });
const ownCopy = 'You have your own copy of the repository. Experiment freely, then undo your changes.';

const review = (concern) =>
  agent(
    `Review ${target} for ${concern}, and nothing else. ${ownCopy}\n` +
      `Give at most ${findingsPerConcern} real defects, the worst first, each with file and line. None is a fine answer.`,
    { label: concern, isolation: 'worktree', schema: object({ findings: { type: 'array', items: finding } }) },
  );

async function verify(found) {
  const check = await agent(
    `A reviewer of ${target} reports this. Doubt it: reproduce it, or show why it cannot happen. ${ownCopy}\n\n` +
      JSON.stringify(found),
    {
      label: `verify ${found.where}`,
      phase: 'Verify',
      isolation: 'worktree',
      schema: object({ real: { type: 'boolean' }, evidence: text }),
    },
  );
  return { ...found, ...check };
}

phase('Review');
const byConcern = await pipeline(concerns, review, (found, concern) =>
  found && parallel(found.findings.slice(0, findingsPerConcern).map((each) => () => verify({ concern, ...each }))),
);
if (!byConcern.some(Boolean)) throw new Error('No review finished. Is the workspace a git repository with a commit?');

const findings = byConcern
  .flat()
  .filter(Boolean)
  .sort((a, b) => severities.indexOf(a.severity) - severities.indexOf(b.severity));
return {
  confirmed: findings.filter(({ real }) => real === true),
  unverified: findings.filter(({ real }) => real === undefined),
  dismissed: findings.filter(({ real }) => real === false).length,
  unreviewed: concerns.filter((_, index) => !byConcern[index]),
};
