export const meta = {
  name: 'research',
  description: 'Researches from several angles, has each claim cross-checked, and reports. args: {question, angles?}',
  phases: ['Plan', 'Research', 'Cross-check', 'Report'],
};

const { question, angles: wanted = 4 } = typeof args === 'string' ? { question: args } : (args ?? {});
if (!question) throw new Error('Give args: { question: "..." }');
const claimsPerAngle = 4;

const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
const text = { type: 'string' };

phase('Plan');
const plan = await agent(
  `Split this question into at most ${wanted} lines of research that do not overlap. Do no research yet.\n\n${question}`,
  { label: 'plan', schema: object({ angles: { type: 'array', items: text, minItems: 1 } }) },
);
const angles = plan?.angles.slice(0, wanted) ?? [question];

const research = (angle) =>
  agent(
    `Research this on the web: ${angle}\nIt serves the question: ${question}\n\n` +
      `Give the ${claimsPerAngle} or fewer claims that matter most, each with the address of a page that you read.`,
    {
      label: angle,
      phase: 'Research',
      schema: object({ claims: { type: 'array', items: object({ claim: text, source: text }) } }),
    },
  );

// The checker is another agent, and sees none of the reasoning behind the claim.
async function crossCheck(found) {
  const check = await agent(
    'Try to refute this claim. Read its source, then look for one that is independent of it. ' +
      `It is confirmed only if both support it.\n\n${JSON.stringify(found)}`,
    {
      label: `check: ${found.claim}`,
      phase: 'Cross-check',
      schema: object({ verdict: { type: 'string', enum: ['confirmed', 'refuted', 'unclear'] }, evidence: text }),
    },
  );
  return { ...found, ...(check ?? { verdict: 'unclear', evidence: 'The check failed.' }) };
}

phase('Research');
const byAngle = await pipeline(angles, research, (found) =>
  found && parallel(found.claims.slice(0, claimsPerAngle).map((each) => () => crossCheck(each))),
);
const claims = byAngle.flat().filter(Boolean);
if (claims.length === 0) throw new Error('The research found nothing. Is web search set up?');
const unresearched = angles.filter((_, index) => !byAngle[index]);
log(`${claims.filter(({ verdict }) => verdict === 'confirmed').length} of ${claims.length} claims confirmed`);

phase('Report');
const report = await agent(
  `Answer this question from the checked claims alone, with their sources: ${question}\n` +
    'Build on the confirmed ones, mark the unclear ones, and say what was refuted or left unresearched.\n\n' +
    JSON.stringify({ claims, unresearched }),
  { label: 'report' },
);
return report ?? { claims, unresearched };
