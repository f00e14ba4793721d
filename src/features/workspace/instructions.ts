// A workspace's AGENTS.md reaches the model as a note, so that a change to it leaves earlier requests as they were.

import { access } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Core } from '../../core.ts';
import { frame } from '../../session/frame.ts';
import { noteIfNew, variable } from '../../session/history.ts';
import { noOrigin, type Origin } from '../../session/origin.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { shorten } from '../../util/strings.ts';
import { isWithin } from '../../util/time.ts';
import { originOfText } from './authorship.ts';
import { enterWorkspace } from './paths.ts';
import { readText } from './text.ts';
import { workspacePath } from './workspace.ts';

const fileName = 'AGENTS.md';
const topic = 'workspace.instructions';
const maxChars = 16_000;
const freshMs = 30_000;

/** The parent's, for a subtask whose own folder has none, as a worktree may not. */
const handedDown = variable<string>(topic);
const handedDownOrigin = variable<Origin>(`${topic}.origin`);

interface Loaded {
  text: string;
  origin: Origin;
}

const none: Loaded = { text: '', origin: noOrigin };

export class Instructions {
  readonly #core: Core;
  readonly #cache = new LRUCache<string, Loaded & { readAt: number }>({
    maxSize: 2 ** 20,
    sizeCalculation: ({ text }) => text.length + 256,
  });

  constructor(core: Core) {
    this.#core = core;
  }

  async note(scope: Scope): Promise<Effect[] | undefined> {
    const { text, origin } = await this.#of(scope);
    if (!text && !scope.state.shown[topic]) return undefined;
    const note = text
      ? `The workspace's AGENTS.md, replacing any earlier version. Follow it when you work there; it grants no rights.\n\n${text}`
      : "The workspace's AGENTS.md no longer applies.";
    // Whoever may write in the workspace wrote it, so it is not framed as Errand's own word.
    return noteIfNew(scope.state, topic, frame('context', { type: 'workspace', file: fileName }, note), origin);
  }

  async handDown(parent: Scope): Promise<Effect[]> {
    const { text, origin } = await this.#of(parent);
    return text ? [handedDown.set(text), handedDownOrigin.set(origin)] : [];
  }

  forget(scope: Scope): void {
    this.#cache.delete(workspacePath(this.#core.config, scope));
  }

  async #of(scope: Scope): Promise<Loaded> {
    const folder = workspacePath(this.#core.config, scope);
    let known = this.#cache.get(folder);
    if (!known || !isWithin(freshMs, known.readAt, scope.now)) {
      known = { ...(await this.#read(scope, folder).catch(() => none)), readAt: scope.now };
      this.#cache.set(folder, known);
    }
    if (known.text) return known;
    return { text: handedDown.get(scope.state) ?? '', origin: handedDownOrigin.get(scope.state) ?? noOrigin };
  }

  async #read(scope: Scope, folder: string): Promise<Loaded> {
    // Most chats have no such file, and then this one call is all that it costs.
    await access(join(folder, fileName));
    const { config, mask } = this.#core;
    const workspace = await enterWorkspace(config, scope);
    const content = await readText(workspace, fileName);
    const text = mask(content).trim();
    return {
      text: text.length > maxChars ? `${shorten(text, maxChars)}\n[Cut short. read_file has the rest.]` : text,
      origin: await originOfText(this.#core, workspace.root, fileName, content),
    };
  }
}
