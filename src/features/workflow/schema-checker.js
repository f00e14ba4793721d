// The thread that holds Ajv. It says once that it is ready, and then answers each question with its verdict.
import { parentPort } from 'node:worker_threads';
import { Ajv2020 } from 'ajv/dist/2020.js';

/** @import { Question, Verdict } from './schema.ts' */

const mostProblems = 10;
const mostKept = 32;

/** @type {Map<string, (value: unknown) => string | undefined>} */
const checks = new Map();

/** @param {string} schema */
function compile(schema) {
  // One each, because an instance remembers every `$id` that it has seen.
  const ajv = new Ajv2020({ strict: false, allErrors: true, validateFormats: false, logger: false });
  const validate = ajv.compile(JSON.parse(schema));
  return (/** @type {unknown} */ value) =>
    validate(value) ? undefined : ajv.errorsText(validate.errors?.slice(0, mostProblems), { dataVar: 'answer' });
}

/**
 * @param {Question} question
 * @returns {Verdict}
 */
function judge({ schema, answer }) {
  try {
    const check = checks.get(schema) ?? compile(schema);
    if (checks.size >= mostKept) checks.clear();
    checks.set(schema, check);
    return answer === undefined ? undefined : check(JSON.parse(answer));
  } catch (error) {
    return /** @type {Error} */ (error).message;
  }
}

parentPort?.on('message', (question) => parentPort?.postMessage(judge(question))).postMessage('ready');
