// A request names the skills. Their descriptions come with `more_tools`, and their instructions with `read_skill`.

import { type Framed, notice } from '../../session/frame.ts';
import { shorten } from '../../util/strings.ts';
import type { Skill } from './skill.ts';

const namesOf = (skills: readonly Skill[]): string => skills.map(({ name }) => name).join(', ');

export const skillPrompts = {
  summary: (skills: readonly Skill[]): string => `read first for: ${shorten(namesOf(skills), 200)}`,
  read: (skills: readonly Skill[]): string =>
    [
      "Read the owner's instructions for a kind of task before you start on it. Give file for one of a skill's other files. The skills:",
      ...skills.map(({ name, description }) => `- ${name}: ${description}`),
    ].join('\n'),
  follows: 'Its instructions follow in a notice.',
  /** A notice, since the model is told to take no orders from tool output. */
  instructions: ({ name, instructions }: Skill, files: readonly string[]): Framed => {
    const others =
      files.length > 0 ? `\n\nIts files, which read_skill gives and bash cannot see: ${files.join(', ')}` : '';
    return notice('skill', `Follow the owner's skill "${name}" for this task.\n\n${instructions}${others}`);
  },
  unknown: (skills: readonly Skill[]): string => `There is no such skill. There are: ${namesOf(skills)}.`,
  noSuchFile: (files: readonly string[]): string =>
    `The skill has no such file. It has: ${files.join(', ') || 'none'}.`,
  notText: 'That file is not UTF-8 text of at most 1 MB.',
};
