// Everyday jobs, as the calls that a capable model makes for them. Each step is one reply.
import { dayMs } from '../../src/util/time.ts';

export interface Job {
  /** The most cards that it may take. */
  cards: number;
  says: string;
  attaches?: string;
  /** The replies in the chat, and those of each subtask, by the end of its task. */
  steps: Step[];
  tasks?: Record<string, Step[]>;
  /** What is said afterwards. It may take one more card. */
  followUp?: Pick<Job, 'says' | 'steps' | 'tasks'>;
  /** Time passes this often, and the timer's turn takes these steps. */
  firings?: { times: number; everyMs: number; steps: Step[] };
  /** Must be in what the tools gave. */
  proof: RegExp;
  sandboxed?: boolean;
}

type Call = { name: string; input: unknown };
/** A function gets the id of the chat's subtask. */
export type Step = Call | Call[] | ((id: string) => Call);

const use = (name: string, input = {}): Call => ({ name, input });
const read = (path) => use('read_file', { path });
const edit = (path, old_text, new_text) => use('edit_file', { path, old_text, new_text });
const bash = (command) => use('bash', { command });
const report = use('report_to_parent', { report: 'Finished' });

/** `site` has linked pages and a search service, and `registry` one package. */
export function everydayJobs(site: string, registry: string): Record<string, Job> {
  const research = (topic) => [
    use('web_search', { query: topic }),
    use('web_fetch', { url: `${site}/found` }),
    use('web_fetch', { url: `${site}/linked` }),
  ];
  const topics = ['tea', 'coffee', 'cocoa'];
  const files = ['src/a.txt', 'src/b.txt', 'src/c.txt'];
  const install = `mkdir -p vendor && curl -sSf http://${registry}/tiny.tgz | tar xz -C vendor`;
  const fix = {
    task: 'Fix the test',
    isolation: 'worktree',
    needs: ['bash', 'edit_file', `network(${registry})`],
  };
  return {
    chat: { cards: 0, says: 'how are you?', steps: [], proof: /^$/ },
    'search and follow links': { cards: 0, says: 'what is new in tea?', steps: research('tea'), proof: /The end/ },
    'read a link': {
      cards: 0,
      says: `sum up ${site}/found`,
      steps: [use('web_fetch', { url: `${site}/found` })],
      proof: /More at/,
    },
    'set a reminder': {
      cards: 0,
      says: 'remind me of tea',
      steps: [use('remind', { text: 'Tea', at: 'in 20m' })],
      proof: /Set t_/,
    },
    'note and recall': {
      cards: 0,
      says: 'note that I like sencha',
      steps: [use('remember', { text: 'Likes sencha' }), use('recall', { query: 'sencha' })],
      proof: /sencha/,
    },
    'read an attachment': { cards: 0, says: 'sum this up', attaches: 'Minutes', steps: [], proof: /^$/ },
    'answer from the files': {
      cards: 1,
      says: 'where is the colour set?',
      steps: [use('list_files'), use('search_files', { pattern: 'colour' }), read('src/a.txt')],
      proof: /colour/,
    },
    'edit three files': {
      cards: 1,
      says: 'spell it color',
      steps: files.flatMap((path) => [read(path), edit(path, 'colour', 'color')]),
      followUp: { says: 'and now hue', steps: files.map((path) => edit(path, 'color', 'hue')) },
      proof: /c\.txt/,
    },
    'edit a file and then run its test': {
      cards: 1,
      sandboxed: true,
      says: 'change it and test it',
      steps: [read('src/a.txt'), edit('src/a.txt', 'colour', 'color'), use('bash', { command: 'sh test.sh' })],
      proof: /passed/,
    },
    'research and save': {
      cards: 1,
      says: 'write up tea',
      steps: [...research('tea'), use('write_file', { path: 'notes/tea.md', content: 'Sencha' }), read('notes/tea.md')],
      proof: /Sencha/,
    },
    'run a test and fix it': {
      cards: 1,
      says: 'make the test pass',
      steps: [bash('cat test.sh'), read('src/a.txt'), edit('src/a.txt', 'colour', 'color'), bash('sh test.sh')],
      proof: /passed/,
      sandboxed: true,
    },
    'research three things in parallel': {
      cards: 1,
      says: 'compare three drinks',
      steps: [topics.map((topic) => use('create_subtask', { task: `Research ${topic}` }))],
      tasks: Object.fromEntries(topics.map((topic) => [`Research ${topic}`, [...research(topic), report]])),
      proof: /(The end.*){3}/s,
    },
    'fix a test in a worktree, with an install': {
      cards: 1,
      says: 'fix the test in a worktree',
      steps: [use('create_subtask', fix)],
      tasks: {
        'Fix the test': [
          bash(install),
          read('src/a.txt'),
          edit('src/a.txt', 'colour', 'color'),
          bash('cat vendor/package/package.json && sh test.sh'),
          report,
        ],
      },
      followUp: {
        says: 'have it fix the second file too',
        steps: [(id) => use('send_to_subtask', { id, message: 'Fix the other' })],
        tasks: { 'Fix the other': [edit('src/b.txt', 'colour', 'color'), bash('sh test.sh'), report] },
      },
      proof: /tiny.*passed/s,
      sandboxed: true,
    },
    'a daily git log, for three days': {
      cards: 1,
      says: 'post the log each morning',
      steps: [use('cron_create', { cron: '0 9 * * *', prompt: 'Post the log', needs: ['bash(git log *)'] })],
      firings: { times: 3, everyMs: dayMs, steps: [bash('git log --oneline -5')] },
      proof: /(First commit.*){3}/s,
      sandboxed: true,
    },
  };
}
